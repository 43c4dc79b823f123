-- The audit log is the record of leavers' erasures, which is read whenever a vault is opened or restored.
CREATE INDEX audit_leaver_erasures ON audit (tenant_id, number) WHERE action = 'user.erase';
CREATE INDEX audit_by_target ON audit (tenant_id, target, number);
