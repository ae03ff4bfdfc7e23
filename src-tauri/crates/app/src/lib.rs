//! One client's state, and the requests that it can make. It joins the engine's data to the views, and knows no
//! transport: the desktop shell and `blockstop web` each pass a `Request` to `dispatch`.

mod capture_rows;
pub mod capture_run;
pub mod capture_table;
pub mod chat;
pub mod client;
pub mod commands;
pub mod demo;
pub mod error;
pub mod export;
pub mod folders;
pub mod import;
pub mod inspector;
pub mod request;
pub mod resend;
pub mod servers;
pub mod settings;
pub mod share;
pub mod traffic;
