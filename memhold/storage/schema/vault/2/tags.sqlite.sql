-- Version 1 indexed a tag with its leading #. The memory keeps its spelling; the index loses the #.
INSERT OR IGNORE INTO memory_tags (memory_id, tag)
SELECT memory_id, ltrim(tag, '# ') FROM memory_tags WHERE substr(tag, 1, 1) = '#' AND ltrim(tag, '# ') <> '';
DELETE FROM memory_tags WHERE substr(tag, 1, 1) = '#' AND ltrim(tag, '# ') <> '';
