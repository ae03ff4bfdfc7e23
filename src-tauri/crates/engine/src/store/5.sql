-- Format 5.

-- Captures can be searched. An exchange is indexed when a search first needs it, so neither a tap nor this migration
-- waits for that.
ALTER TABLE captured ADD COLUMN searchable INTEGER NOT NULL DEFAULT 0;
CREATE INDEX captured_not_searchable ON captured (id) WHERE NOT searchable;

-- What was new in an exchange, for showing where it matched. Its size is counted twice towards the budget: once for
-- its share of the index.
CREATE TABLE captured_text (
    id INTEGER PRIMARY KEY REFERENCES captured ON DELETE CASCADE,
    text TEXT NOT NULL
) STRICT;
CREATE VIRTUAL TABLE captured_words USING fts5 (text, content = '', contentless_delete = 1, tokenize = 'unicode61 remove_diacritics 2');
CREATE TRIGGER captured_text_added AFTER INSERT ON captured_text BEGIN
    UPDATE recorded SET bytes = bytes + 2 * octet_length(new.text);
END;
CREATE TRIGGER captured_text_removed AFTER DELETE ON captured_text BEGIN
    UPDATE recorded SET bytes = bytes - 2 * octet_length(old.text);
    DELETE FROM captured_words WHERE rowid = old.id;
END;

-- Where a capture's exchange stands in its thread. It is null until a capture of an older format is first opened.
ALTER TABLE captured ADD COLUMN link TEXT; -- JSON: Link

-- A request that asks for no reply does not count among its capture's.
ALTER TABLE captured ADD COLUMN non_model INTEGER NOT NULL DEFAULT 0;
CREATE INDEX captured_non_model ON captured (capture) WHERE non_model;

-- What its request added to the thread, cut short.
CREATE TABLE added_messages (
    id INTEGER PRIMARY KEY REFERENCES captured ON DELETE CASCADE,
    added TEXT NOT NULL -- JSON: AddedMessages
) STRICT;
CREATE TRIGGER messages_added AFTER INSERT ON added_messages BEGIN
    UPDATE recorded SET bytes = bytes + octet_length(new.added);
END;
CREATE TRIGGER messages_removed AFTER DELETE ON added_messages BEGIN
    UPDATE recorded SET bytes = bytes - octet_length(old.added);
END;
