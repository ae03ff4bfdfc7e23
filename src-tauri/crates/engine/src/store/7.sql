-- Format 7. A conversation's options may also hold a temperature, and its lessons may name one.

-- A conversation's options, kept under a name.
CREATE TABLE setups (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    options TEXT NOT NULL -- JSON: ChatOptions
) STRICT;
