//! The command that puts a picture, given on its standard input, on this system's clipboard.

use forge_core::Picture;

use super::{ClipboardError, is_set, on_termux};

const POWERSHELL: &str = "Add-Type -AssemblyName System.Windows.Forms, System.Drawing; \
    $bytes = [IO.MemoryStream]::new(); [Console]::OpenStandardInput().CopyTo($bytes); \
    [Windows.Forms.Clipboard]::SetImage([Drawing.Image]::FromStream($bytes))";
const APPKIT: &str = "ObjC.import('AppKit'); const board = $.NSPasteboard.generalPasteboard; board.clearContents; \
    board.writeObjects($([$.NSImage.alloc.initWithData($.NSFileHandle.fileHandleWithStandardInput.readDataToEndOfFile)]))";

pub fn command(picture: &Picture) -> Result<Vec<String>, ClipboardError> {
    let words: &[&str] = if cfg!(windows) || is_set("WSL_DISTRO_NAME") {
        &["powershell.exe", "-NoProfile", "-NonInteractive", "-STA", "-Command", POWERSHELL]
    } else if cfg!(target_os = "macos") {
        &["osascript", "-l", "JavaScript", "-e", APPKIT]
    } else if is_set("WAYLAND_DISPLAY") {
        &["wl-copy", "--type", picture.media_type]
    } else if is_set("DISPLAY") && !on_termux() {
        &["xclip", "-selection", "clipboard", "-target", picture.media_type]
    } else {
        return Err(ClipboardError::Unavailable("this clipboard holds only text".into()));
    };
    Ok(words.iter().map(|word| (*word).to_owned()).collect())
}
