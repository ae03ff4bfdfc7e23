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
    renamed INTEGER NOT NULL DEFAULT 0,
    pinned INTEGER NOT NULL DEFAULT 0,
    deleted_at INTEGER,
    remembers_from INTEGER,
    place TEXT, -- JSON: Place
    attached TEXT NOT NULL DEFAULT '[]', -- JSON: a list of Attachment
    draft TEXT NOT NULL DEFAULT ''
) STRICT;
CREATE INDEX conversations_by_time ON conversations (updated_at);
CREATE INDEX conversations_as_listed ON conversations (pinned, updated_at);
CREATE INDEX conversations_by_head ON conversations (head);
CREATE INDEX conversations_deleted ON conversations (deleted_at) WHERE deleted_at NOT NULL;
CREATE INDEX conversations_in_turn ON conversations (id) WHERE in_turn;

-- History: a tree that only grows.
CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations,
    parent INTEGER REFERENCES messages,
    created_at INTEGER NOT NULL,
    send_key TEXT UNIQUE,
    attempt INTEGER REFERENCES attempts,
    by_user INTEGER NOT NULL,
    body TEXT NOT NULL -- JSON: Message
) STRICT;
CREATE INDEX messages_as_tree ON messages (conversation, id, parent, by_user);
CREATE INDEX messages_by_parent ON messages (parent);
CREATE INDEX messages_by_attempt ON messages (attempt);

-- The search index, by message. Unspaced scripts go in as pairs of characters.
CREATE VIRTUAL TABLE words USING fts5 (text, content = '', contentless_delete = 1, tokenize = 'unicode61 remove_diacritics 2');

CREATE TABLE blobs (
    digest TEXT NOT NULL,
    conversation INTEGER NOT NULL REFERENCES conversations,
    bytes BLOB NOT NULL,
    PRIMARY KEY (digest, conversation)
) STRICT;

CREATE TABLE servers (
    name TEXT PRIMARY KEY,
    saved TEXT NOT NULL -- JSON: SavedServer
) STRICT;

CREATE TABLE recordings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    started_at INTEGER NOT NULL,
    sent TEXT NOT NULL, -- JSON: Sent
    request_pieces TEXT NOT NULL, -- JSON: the ids of the pieces that make up the request's body
    remarks TEXT NOT NULL, -- JSON: a list of Remark
    bytes INTEGER NOT NULL, -- of its request and its response, shared or not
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
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    chunks BLOB NOT NULL,
    bytes BLOB NOT NULL
) STRICT;
CREATE INDEX batches_by_recording ON batches (recording);

-- The size of all pieces and batches, for the disk budget.
CREATE TABLE recorded (bytes INTEGER NOT NULL) STRICT;
INSERT INTO recorded VALUES (0);
CREATE TRIGGER piece_added AFTER INSERT ON pieces BEGIN
    UPDATE recorded SET bytes = bytes + length(new.bytes);
END;
CREATE TRIGGER piece_removed AFTER DELETE ON pieces BEGIN
    UPDATE recorded SET bytes = bytes - length(old.bytes);
END;
CREATE TRIGGER batch_added AFTER INSERT ON batches BEGIN
    UPDATE recorded SET bytes = bytes + length(new.bytes) + length(new.chunks);
    UPDATE recordings SET bytes = bytes + length(new.bytes) + length(new.chunks) WHERE id = new.recording;
END;
CREATE TRIGGER batch_removed AFTER DELETE ON batches BEGIN
    UPDATE recorded SET bytes = bytes - length(old.bytes) - length(old.chunks);
END;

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
CREATE INDEX attempts_by_parent ON attempts (parent);

CREATE TABLE captures (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    upstream TEXT, -- Null unless it came from a tap.
    running INTEGER NOT NULL DEFAULT 0,
    removed INTEGER NOT NULL DEFAULT 0, -- how many exchanges the disk budget has taken
    revision INTEGER NOT NULL DEFAULT 0
) STRICT;

-- A recording that belongs to a capture.
CREATE TABLE captured (
    id INTEGER PRIMARY KEY REFERENCES recordings ON DELETE CASCADE,
    capture INTEGER NOT NULL REFERENCES captures,
    revision INTEGER NOT NULL DEFAULT 0, -- the capture's, when this row last changed
    broken INTEGER NOT NULL DEFAULT 0,
    healthy INTEGER NOT NULL DEFAULT 0,
    pinned INTEGER NOT NULL DEFAULT 0,
    follower INTEGER REFERENCES captured ON DELETE SET NULL, -- the request that sent its calls back
    cited INTEGER NOT NULL DEFAULT 0, -- That request has a finding about one of them.
    summary TEXT NOT NULL DEFAULT '' -- JSON: Summary
) STRICT;
CREATE INDEX captured_by_capture ON captured (capture);
CREATE INDEX captured_by_revision ON captured (capture, revision, broken);
CREATE INDEX captured_by_follower ON captured (follower);

-- The journal: what became of each call.
CREATE TABLE runs (
    attempt INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    block INTEGER NOT NULL,
    run TEXT NOT NULL, -- JSON: Run
    PRIMARY KEY (attempt, block)
) STRICT;

CREATE TABLE settings (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL -- JSON
) STRICT;
