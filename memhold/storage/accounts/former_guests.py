"""The company accounts of guests who were removed or unlinked."""

from memhold.storage.accounts import sso
from memhold.storage.interface import Tx
from memhold.storage.records import User


def remember(tx: Tx, user: User) -> None:
    """Does nothing unless the person is a guest with a company account."""
    if user.role == "guest" and (identity := sso.identity_of(tx, user.id)):
        key = {"tenant_id": user.tenant_id, "issuer": identity.issuer, "subject": identity.subject}
        tx.upsert("former_guests", key, {})


def take(tx: Tx, tenant_id: str, issuer: str, subject: str) -> bool:
    """Whether this was a guest's account. The record goes, since their new account holds the role from now on."""
    sql = "DELETE FROM former_guests WHERE tenant_id = ? AND issuer = ? AND subject = ?"
    return tx.execute(sql, tenant_id, issuer, subject) > 0
