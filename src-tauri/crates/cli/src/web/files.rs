//! Uploads and downloads, which stand in for the window's file dialogs.

use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path as FilePath, PathBuf};
use std::sync::Arc;

use axum::Json;
use axum::body::{Body, HttpBody};
use axum::extract::{Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use blockstop_app::error::{AppError, ErrorKind};
use blockstop_app::export::Export;
use blockstop_engine::error::Error;
use blockstop_engine::net::token::random_token;
use blockstop_engine::private_files::private_folder;
use blockstop_recording::import::error::ImportError;
use blockstop_recording::import::files::FILE_BYTES;
use futures_util::TryStreamExt;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufWriter};
use tokio_util::io::{ReaderStream, StreamReader};

use super::tabs::{Download, Tab, TabQuery, Tabs};

const BUFFER_BYTES: usize = 1 << 20;

#[derive(Deserialize)]
pub struct UploadQuery {
    client: String,
    name: PathBuf,
}

#[derive(Serialize)]
pub struct Uploaded {
    id: String,
    path: PathBuf,
}

#[derive(Serialize)]
pub struct Prepared {
    id: String,
    name: String,
}

pub struct BadRequest(AppError);

impl<E: Into<AppError>> From<E> for BadRequest {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for BadRequest {
    fn into_response(self) -> Response {
        (StatusCode::BAD_REQUEST, Json(self.0)).into_response()
    }
}

/// The file is then named by its path, like one from a dialog.
pub async fn upload(
    State(tabs): State<Arc<Tabs>>,
    Query(query): Query<UploadQuery>,
    body: Body,
) -> Result<Json<Uploaded>, BadRequest> {
    let tab = tab(&tabs, &query.client)?;
    let name = FilePath::new(query.name.file_name().unwrap_or("Upload".as_ref()));
    let (folder, path) = store(name, body).await.map_err(|error| {
        let kind = if matches!(error, ImportError::TooLarge) { ErrorKind::Invalid } else { ErrorKind::Storage };
        AppError::new(kind, format!("{} was not uploaded: {error}.", name.display()))
    })?;
    let id = random_token()?;
    tab.uploads.lock().insert(id.clone(), folder);
    Ok(Json(Uploaded { id, path }))
}

pub async fn release_upload(
    State(tabs): State<Arc<Tabs>>,
    Path((_secret, id)): Path<(String, String)>,
    Query(query): Query<TabQuery>,
) {
    if let Some(tab) = tabs.get(&query.client) {
        tab.uploads.lock().remove(&id);
    }
}

/// Writes all of it first, so that a failure is told as one and never leaves half a file.
pub async fn prepare_download(
    State(tabs): State<Arc<Tabs>>,
    Query(query): Query<TabQuery>,
    Json(export): Json<Export>,
) -> Result<Json<Prepared>, BadRequest> {
    let tab = tab(&tabs, &query.client)?;
    let id = random_token()?;
    let name = tab.client.export_name(&export)?;
    let mut file = tempfile::tempfile().map_err(Error::Export)?;
    tokio::task::block_in_place(|| tab.client.export(&export, &mut file))?;
    file.rewind().map_err(Error::Export)?;
    tab.downloads.lock().insert(id.clone(), Download { name: name.clone(), file });
    Ok(Json(Prepared { id, name }))
}

pub async fn download(
    State(tabs): State<Arc<Tabs>>,
    Path((_secret, id)): Path<(String, String)>,
    Query(query): Query<TabQuery>,
) -> Result<Response, BadRequest> {
    let Download { name, file } =
        tab(&tabs, &query.client)?.downloads.lock().remove(&id).ok_or(Error::NotFound("download"))?;
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream".to_owned()),
        (header::CONTENT_LENGTH, file.metadata().map_err(Error::Export)?.len().to_string()),
        (
            header::CONTENT_DISPOSITION,
            format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(&name, NON_ALPHANUMERIC)),
        ),
    ];
    let body = Body::from_stream(ReaderStream::with_capacity(tokio::fs::File::from(file), BUFFER_BYTES));
    Ok((headers, body).into_response())
}

fn tab(tabs: &Tabs, id: &str) -> Result<Arc<Tab>, AppError> {
    tabs.get(id).ok_or_else(|| AppError::new(ErrorKind::Network, "The page is not connected. Try again once it is."))
}

/// In a folder that others cannot open, since a HAR file holds keys.
async fn store(name: &FilePath, body: Body) -> Result<(TempDir, PathBuf), ImportError> {
    if body.size_hint().lower() > FILE_BYTES {
        return Err(ImportError::TooLarge);
    }
    let folder = tempfile::Builder::new().prefix("blockstop-").tempdir()?;
    let private = folder.path().join("upload");
    private_folder(&private)?;
    let path = private.join(name);
    let mut file = BufWriter::with_capacity(BUFFER_BYTES, tokio::fs::File::from(File::create_new(&path)?));
    let mut body = StreamReader::new(body.into_data_stream().map_err(io::Error::other)).take(FILE_BYTES + 1);
    if tokio::io::copy_buf(&mut body, &mut file).await? > FILE_BYTES {
        return Err(ImportError::TooLarge);
    }
    file.flush().await?;
    Ok((folder, path))
}
