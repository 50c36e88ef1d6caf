//! A clipboard behind two commands, either of which may hang.

use std::io::{self, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use super::{ClipboardError, Patience};

#[derive(Clone, Debug)]
pub struct Commands {
    pub copy: Vec<String>,
    pub paste: Vec<String>,
}

fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| (*word).to_owned()).collect()
}

impl Commands {
    pub fn termux() -> Self {
        Self { copy: words(&["termux-clipboard-set"]), paste: words(&["termux-clipboard-get"]) }
    }

    /// PowerShell both ways, because `clip.exe` reads its input in the console's code page.
    pub fn wsl() -> Self {
        let powershell = |stream: &str, script: &str| {
            let utf8 = format!("[Console]::{stream}Encoding = [Text.UTF8Encoding]::new($false)");
            let script = format!("{utf8}; {script}");
            words(&["powershell.exe", "-NoProfile", "-NonInteractive", "-Command", &script])
        };
        Self {
            copy: powershell("Input", "Set-Clipboard -Value ([Console]::In.ReadToEnd())"),
            paste: powershell("Output", "[Console]::Out.Write([string](Get-Clipboard -Raw))"),
        }
    }

    /// Up to `most` bytes of what the paste command prints.
    pub fn read(&self, most: usize, patience: &Patience) -> Result<Vec<u8>, ClipboardError> {
        let mut job = Job::start(&self.paste, Stdio::null(), Stdio::piped())?;
        let output = collect(job.child.stdout.take(), most);
        job.finish(patience)?;
        patience.until(|| output.try_recv().ok()).ok_or_else(|| patience.ran_out(&job.name))
    }

    pub fn write(&self, text: &str, patience: &Patience) -> Result<(), ClipboardError> {
        // Standard output is not a pipe, because `xclip` and `wl-copy` stay behind holding it.
        let mut job = Job::start(&self.copy, Stdio::piped(), Stdio::null())?;
        let (input, text) = (job.child.stdin.take(), text.to_owned());
        thread::spawn(move || input.map(|mut input| input.write_all(text.as_bytes())));
        job.finish(patience)
    }
}

struct Job {
    name: String,
    child: Child,
}

impl Job {
    fn start(words: &[String], stdin: Stdio, stdout: Stdio) -> Result<Self, ClipboardError> {
        let name = words.first().cloned().unwrap_or_default();
        let mut command = Command::new(&name);
        command.args(words.iter().skip(1)).stdin(stdin).stdout(stdout).stderr(Stdio::piped());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        match command.spawn() {
            Ok(child) => Ok(Self { name, child }),
            Err(source) => Err(ClipboardError::Start { name, source }),
        }
    }

    fn finish(&mut self, patience: &Patience) -> Result<(), ClipboardError> {
        let errors = collect(self.child.stderr.take(), 400);
        match patience.until(|| self.child.try_wait().ok().flatten()) {
            Some(status) if status.success() => Ok(()),
            Some(status) => {
                let errors = errors.recv_timeout(Duration::from_millis(200)).unwrap_or_default();
                let errors = String::from_utf8_lossy(&errors);
                let reason = errors.lines().next().map_or(status.to_string(), str::to_owned);
                Err(ClipboardError::Failed { name: self.name.clone(), reason })
            }
            None => {
                self.kill();
                Err(patience.ran_out(&self.name))
            }
        }
    }

    /// Termux's commands are scripts, and it is their child that hangs.
    fn kill(&mut self) {
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, kill_process_group};
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Reads a pipe to its end on another thread, keeping the first `most` bytes.
fn collect(pipe: Option<impl Read + Send + 'static>, most: usize) -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        if let Some(mut pipe) = pipe {
            let _ = pipe.by_ref().take(most as u64).read_to_end(&mut bytes);
            let _ = io::copy(&mut pipe, &mut io::sink());
        }
        sender.send(bytes)
    });
    receiver
}
