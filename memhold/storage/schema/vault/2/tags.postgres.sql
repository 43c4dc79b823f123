-- Version 1 indexed a tag with its leading #. The memory keeps its spelling; the index loses the #.
INSERT INTO memory_tags (vault, memory_id, tag)
SELECT vault, memory_id, ltrim(tag, '# ') FROM memory_tags WHERE substr(tag, 1, 1) = '#' AND ltrim(tag, '# ') <> ''
ON CONFLICT DO NOTHING;
DELETE FROM memory_tags WHERE substr(tag, 1, 1) = '#' AND ltrim(tag, '# ') <> '';
