//! The sizes past which a response is refused. They also keep every offset within a `u32`.

const MIB: usize = 1 << 20;

pub const EVENT_BYTES: usize = 32 * MIB;
pub const INPUT_BYTES: usize = 32 * MIB;
pub const INPUT_DEPTH: usize = 100;
pub const RESPONSE_BYTES: usize = 512 * MIB;
