"""Text that is assembled from many memories: the primer, the profile and stories."""
