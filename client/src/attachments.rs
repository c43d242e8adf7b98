//! The files that go with a run: books, suites, sources, programs and networks.

use std::path::Path;

use plyfleet_proto::{
    platform, sha256_hex,
    v1::{EngineSpec, GitProgram, ShippedProgram, engine_spec::Program},
};
use plyfleet_suites::text::read_file;

use crate::{
    Error, Result,
    git::{PartPacker, Repository},
    platforms,
};

/// An option with one of these in its name is taken to name a file that the engine reads.
const FILE_OPTIONS: [&str; 5] = ["eval", "net", "nnue", "weights", "book"];

/// Whether a builder sends the file along that an option of this name has as its value.
pub fn is_file_option(name: &str) -> bool {
    FILE_OPTIONS.iter().any(|word| name.to_lowercase().contains(word))
}

/// Files that are to be uploaded, and what the user should know of them.
#[derive(Default)]
pub(crate) struct Attachments {
    pub(crate) files: Vec<Vec<u8>>,
    pub(crate) warnings: Vec<String>,
    pub(crate) parts: PartPacker,
}

impl Attachments {
    /// Returns the artifact's name.
    pub(crate) fn add(&mut self, bytes: Vec<u8>) -> String {
        let name = sha256_hex(&bytes);
        if !self.files.contains(&bytes) {
            self.files.push(bytes);
        }
        name
    }

    /// Packs a revision's sources. A shallow clone may lack a series' base, which was packed before.
    pub(crate) fn add_sources(
        &mut self,
        repository: &Repository,
        git: &mut GitProgram,
    ) -> Result<()> {
        if git.pack.is_empty() || repository.commit(&git.commit).is_ok() {
            git.pack = self.add(repository.pack(&[&git.commit])?);
            self.add_parts(repository, git)?;
        }
        Ok(())
    }

    /// Packs the network that a revision names, if it names one.
    pub(crate) fn add_net(&mut self, git: &mut GitProgram) -> Result<()> {
        if git.net.is_empty() && !git.net_name.is_empty() {
            git.net = self.add(read(&git.net_name)?);
        }
        Ok(())
    }

    /// Pins the revision of an engine that is to be built, and packs what its build needs.
    pub(crate) fn add_build(&mut self, engine: &mut EngineSpec) -> Result<()> {
        pin_folder(engine);
        self.add_book(engine)?;
        let Some(Program::Git(git)) = &mut engine.program else { return Ok(()) };
        if git.commit.is_empty() {
            git.check()?;
            let repository = Repository::open(&git.url)?;
            *git = repository.pin(git, &git.rev)?;
            self.add_sources(&repository, git)?;
            self.add_net(git)?;
        }
        // A built engine runs in the cache, from where a relative path leads nowhere.
        self.add_option_files(engine, Path::new(""))
    }

    /// Checks and packs an engine's own book.
    fn add_book(&mut self, engine: &mut EngineSpec) -> Result<()> {
        if engine.book.is_empty() && !engine.book_name.is_empty() {
            let path = Path::new(&engine.book_name).to_owned();
            let bytes = read(&path)?;
            plyfleet_engine::polyglot::check(&bytes)
                .map_err(|cause| Error::Book { path, cause: cause.into() })?;
            (engine.book, engine.book_name) = (self.add(bytes), file_name(&engine.book_name));
        }
        Ok(())
    }

    /// Packs an engine's program and files, for workers on other machines.
    pub(crate) fn add_program(&mut self, engine: &mut EngineSpec) -> Result<()> {
        if let Some(Program::Local(local)) = &engine.program
            && Path::new(&local.path).is_absolute()
            && Path::new(&local.path).is_file()
        {
            let program = read(&local.path)?;
            engine.program = Some(Program::Shipped(ShippedProgram {
                platform: platforms::of_program(Path::new(&local.path), &program, &platform()),
                artifact: self.add(program),
                file_name: file_name(&local.path),
                args: local.args.clone(),
                dir: if local.dir.is_empty() { &local.origin_dir } else { &local.dir }.clone(),
                origin: local.path.clone(),
            }));
        }
        self.add_option_files(engine, Path::new(""))
    }

    /// Packs the files that an engine's options name, by paths that start at `folder`.
    pub(crate) fn add_option_files(
        &mut self,
        engine: &mut EngineSpec,
        folder: &Path,
    ) -> Result<()> {
        self.add_book(engine)?;
        for option in engine.options.iter_mut().filter(|option| option.artifact.is_empty()) {
            let path = folder.join(&option.value);
            if is_file_option(&option.name) && path.is_file() {
                option.artifact = self.add(read(&path)?);
                option.value = file_name(&option.value);
            }
        }
        Ok(())
    }
}

/// Notes the working directory for an engine that uses files of this machine, so that it finds them
/// however the run is started or continued.
fn pin_folder(engine: &mut EngineSpec) {
    let Some(Program::Local(local)) = &mut engine.program else { return };
    let values = engine.options.iter().map(|option| &option.value);
    let mut names = [&local.path].into_iter().chain(&local.args).chain(values);
    if local.dir.is_empty() && names.any(|name| Path::new(name).exists()) {
        let here =
            std::env::current_dir().ok().and_then(|it| it.into_os_string().into_string().ok());
        local.origin_dir = here.unwrap_or_default();
    }
}

fn read(path: impl AsRef<Path>) -> Result<Vec<u8>> {
    let path = path.as_ref();
    read_file(path).map_err(|cause| Error::Read { path: path.into(), cause })
}

pub(crate) fn file_name(path: impl AsRef<Path>) -> String {
    path.as_ref().file_name().unwrap_or_default().to_string_lossy().into_owned()
}
