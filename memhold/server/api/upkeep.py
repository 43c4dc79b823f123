"""Conflicts, near-duplicates, fading and the report. Checking, sweeping and feedback are tools."""

from memhold.memory.conflicts import dismiss, listing
from memhold.memory.upkeep import clusters, report, sweep
from memhold.schemas.conflicts import ConflictsRequest, DismissRequest
from memhold.schemas.upkeep import ClustersRequest, FadingRequest, ReportRequest
from memhold.server.api.endpoint import Endpoint

ENDPOINTS = [
    Endpoint("GET", "/conflicts", "List open conflicts.", ConflictsRequest, listing.open_conflicts),
    Endpoint("POST", "/conflicts/dismiss", "Dismiss a conflict or a cluster.", DismissRequest, dismiss.dismiss),
    Endpoint("GET", "/duplicates", "List near-duplicates.", ClustersRequest, clusters.duplicate_clusters),
    Endpoint("GET", "/fading", "List what has faded or soon will.", FadingRequest, sweep.about_to_fade),
    Endpoint("GET", "/report", "Report what needs attention.", ReportRequest, report.report),
]
