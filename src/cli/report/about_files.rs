//! The ids under which `wicket check` speaks of the files themselves. They are not rules, and have no mode.

/// Something that a report can say about a file.
pub struct Topic {
    pub id: &'static str,
    pub summary: &'static str,
}

pub const UNREADABLE: Topic = Topic { id: "files/unreadable", summary: "A file or a document cannot be read" };
pub const PASSED_OVER: Topic = Topic { id: "files/passed-over", summary: "A file or a document was not judged" };
pub const REPEATED_KEY: Topic = Topic { id: "files/repeated-key", summary: "A map has a key twice" };
pub const REPEATED_OBJECT: Topic = Topic { id: "files/repeated-object", summary: "A file has an object twice" };
pub const NO_BREAK_SPACE_IN_KEY: Topic = Topic { id: "files/no-break-space", summary: "A key has a no-break space" };
pub const OPEN_VALUE: Topic =
    Topic { id: "files/open-value", summary: "A field depends on a variable, an encrypted value or a patch" };
pub const NOT_PRUNED: Topic =
    Topic { id: "files/not-pruned", summary: "An object is gone from the files, and stays in the cluster" };

pub const ALL: &[Topic] =
    &[UNREADABLE, PASSED_OVER, REPEATED_KEY, REPEATED_OBJECT, NO_BREAK_SPACE_IN_KEY, OPEN_VALUE, NOT_PRUNED];
