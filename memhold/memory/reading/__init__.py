"""Reading memories: one by id, the timeline, revisions, the graph and entities."""
