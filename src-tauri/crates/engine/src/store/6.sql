-- Format 6.

-- A capture of one request that is sent again and again.
CREATE TABLE resends (
    capture INTEGER PRIMARY KEY REFERENCES captures ON DELETE CASCADE,
    recording INTEGER REFERENCES recordings ON DELETE SET NULL, -- the one that it was made from, if that is stored
    original TEXT NOT NULL, -- JSON: Original
    body TEXT NOT NULL
) STRICT;
CREATE INDEX resends_by_recording ON resends (recording);
CREATE TRIGGER resend_added AFTER INSERT ON resends BEGIN
    UPDATE recorded SET bytes = bytes + octet_length(new.body);
END;
CREATE TRIGGER resend_removed AFTER DELETE ON resends BEGIN
    UPDATE recorded SET bytes = bytes - octet_length(old.body);
END;

CREATE TABLE variants (
    capture INTEGER NOT NULL REFERENCES resends ON DELETE CASCADE,
    number INTEGER NOT NULL,
    variant TEXT NOT NULL, -- JSON: Variant
    PRIMARY KEY (capture, number)
) STRICT;

-- What a resend's request came to. It is null in any other capture.
ALTER TABLE captured ADD COLUMN trial TEXT; -- JSON: Trial
