"""`/api/v1`. Each module declares the routes of one topic as ENDPOINTS, and `routes.py` lists the modules."""
