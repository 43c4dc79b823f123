-- How many memories were saved on each UTC day, so that a chart costs the same in a vault of any size.
-- `facet` is "author" or "type", and `label` the author's name or the type. A memory counts where it is now.
CREATE TABLE activity (
    day INTEGER NOT NULL,
    facet TEXT NOT NULL,
    label TEXT NOT NULL,
    namespace TEXT NOT NULL,
    saved INTEGER NOT NULL,
    PRIMARY KEY (day, facet, label, namespace)
) WITHOUT ROWID;
