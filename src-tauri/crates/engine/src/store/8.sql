-- Format 8.

-- Whether `bytes` is a zstd frame. The digest is of the plain bytes.
ALTER TABLE pieces ADD COLUMN compressed INTEGER NOT NULL DEFAULT 0;
