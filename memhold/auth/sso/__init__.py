"""Company sign-in: learning who a person is from their tenant's OpenID Connect provider. See docs/sign-in.md."""
