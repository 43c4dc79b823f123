"""memhold as the memory of an agent framework. Each module needs its framework, which memhold does not install."""
