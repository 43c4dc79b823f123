"""SCIM 2.0 (RFC 7643, 7644). scim2-models is slow to import, so only `tokens` loads at the start."""
