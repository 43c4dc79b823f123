"""What every use case stands on: the writer, visibility, services and views."""
