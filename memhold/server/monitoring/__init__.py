"""What an operator watches the server by."""
