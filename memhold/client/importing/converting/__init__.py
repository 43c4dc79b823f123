"""PDF, Word and HTML as Markdown. Only the converting process imports the libraries that read them."""
