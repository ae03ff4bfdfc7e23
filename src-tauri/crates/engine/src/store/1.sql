-- Format 1. Columns marked JSON hold the serialised Rust type that they name.

CREATE TABLE connections (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    saved TEXT NOT NULL -- JSON: Saved
) STRICT;

CREATE TABLE conversations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    title TEXT NOT NULL DEFAULT '',
    updated_at INTEGER NOT NULL,
    head INTEGER REFERENCES messages,
    in_turn INTEGER NOT NULL DEFAULT 0,
    made_in_window INTEGER NOT NULL,
    options TEXT NOT NULL, -- JSON: Options
    learnt TEXT NOT NULL DEFAULT '{}', -- JSON: Learnt
    draft TEXT NOT NULL DEFAULT ''
) STRICT;
CREATE INDEX conversations_by_time ON conversations (updated_at);
CREATE INDEX conversations_in_turn ON conversations (id) WHERE in_turn;

-- History: a tree that only grows.
CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations,
    parent INTEGER REFERENCES messages,
    created_at INTEGER NOT NULL,
    send_key TEXT UNIQUE,
    attempt INTEGER REFERENCES attempts,
    body TEXT NOT NULL -- JSON: Message
) STRICT;

CREATE TABLE recordings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    started_at INTEGER NOT NULL,
    sent TEXT NOT NULL, -- JSON: Sent
    request_pieces TEXT NOT NULL, -- JSON: the ids of the pieces that make up the request's body
    head TEXT, -- JSON: Head
    close TEXT -- JSON: Close
) STRICT;

-- Requests repeat their conversation, so they are split by content and each piece is stored once.
CREATE TABLE pieces (
    id INTEGER PRIMARY KEY,
    digest BLOB NOT NULL UNIQUE,
    bytes BLOB NOT NULL
) STRICT;

-- A response body is its batches' bytes in order. `chunks` holds 12 bytes for each network chunk,
-- little-endian: where it ends in the body (u32), and the microseconds at which it arrived (u64).
CREATE TABLE batches (
    id INTEGER PRIMARY KEY,
    recording INTEGER NOT NULL REFERENCES recordings,
    chunks BLOB NOT NULL,
    bytes BLOB NOT NULL
) STRICT;
CREATE INDEX batches_by_recording ON batches (recording);

-- A recording that belongs to a conversation.
CREATE TABLE attempts (
    id INTEGER PRIMARY KEY REFERENCES recordings,
    conversation INTEGER NOT NULL REFERENCES conversations,
    number INTEGER NOT NULL,
    parent INTEGER NOT NULL REFERENCES messages,
    connection TEXT NOT NULL, -- JSON: Connection
    usage TEXT, -- JSON: Usage. Null until the attempt has ended.
    notice TEXT, -- JSON: Notice
    UNIQUE (conversation, number)
) STRICT;

CREATE TABLE captures (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;

-- A recording that belongs to a capture.
CREATE TABLE captured (
    id INTEGER PRIMARY KEY REFERENCES recordings ON DELETE CASCADE,
    capture INTEGER NOT NULL REFERENCES captures,
    broken INTEGER NOT NULL,
    summary TEXT NOT NULL -- JSON: Summary
) STRICT;
CREATE INDEX captured_by_capture ON captured (capture, broken);

-- The journal: what became of each call.
CREATE TABLE runs (
    attempt INTEGER NOT NULL REFERENCES attempts,
    block INTEGER NOT NULL,
    run TEXT NOT NULL, -- JSON: Run
    PRIMARY KEY (attempt, block)
) STRICT;

CREATE TABLE window (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    selected INTEGER NOT NULL REFERENCES conversations
) STRICT;
