"""`/api/v1`. A module here adds routes by listing them as ENDPOINTS."""
