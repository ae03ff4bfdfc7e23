-- Format 4. An imported recording remembers the form of its file, and where its events stood in it.
ALTER TABLE recordings ADD COLUMN origin TEXT NOT NULL DEFAULT 'null';
