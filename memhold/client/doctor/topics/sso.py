"""For an admin or the operator: has the server check its tenants' identity providers and trusted CI systems."""

from collections.abc import Iterator

from memhold.client.doctor.check import Check
from memhold.client.doctor.context import DoctorContext


def checks(context: DoctorContext) -> Iterator[Check]:
    if context.caller:
        # Anyone else is refused, and a server of an earlier release has no such route: neither is a finding.
        response = context.client.send("GET", "/api/v1/sso/checks")
        if response.status not in (200, 403, 404):
            yield Check(
                "company sign-in", "fail", f"it could not be checked: {response.reason()}", "Read the server's log."
            )
        for found in response.fields().get("checks", ()):
            yield Check(found["name"], found["status"], found["detail"], found["fix"])
