-- Format 2. A long batch's bytes are compressed with Zstandard.

ALTER TABLE batches ADD COLUMN compressed INTEGER NOT NULL DEFAULT 0;
