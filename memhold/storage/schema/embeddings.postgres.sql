-- The stored vectors (a signed byte for each dimension) as pgvector's type, for the operator's own queries.
-- The reader's rights apply, and so does row-level security.
CREATE VIEW memhold.embeddings WITH (security_invoker) AS
SELECT vault, memory_id, start, stop, model, ARRAY(
    SELECT (get_byte(p.vector, n) # 128) - 128 FROM generate_series(0, length(p.vector) - 1) n ORDER BY n
)::vector AS embedding
FROM memhold_vault.passages p WHERE p.vector IS NOT NULL;
