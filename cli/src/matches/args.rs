//! The options of `plyfleet match`.

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, ValueEnum};
use plyfleet_proto::v1::Dialect;
use plyfleet_suites::text::Encoding;

const ENGINE_HELP: &str = "\
An engine. Give two or more; the results are from the first one's side. If you give none, HEAD plays its base, with the settings of plyfleet.toml.

Name the engine:
  cmd=PROGRAM or cmd=builtin, perhaps with args= and dir=
  git=URL rev=REV builds it; dir=, build=, binary=, net=, bench= and nps= say how
Give it a limit:
  tc=[MOVES/]SECONDS[+INCREMENT], such as tc=8+0.08; commas separate stages
  st=SECONDS for each move, nodes=N or depth=N
If you wish:
  name=NAME names it in reports, and elo=RATING gives its known rating
  option.NAME=VALUE and options=FILE set its UCI options
  ponder lets it think on its opponent's time
  proto=xboard is for an engine that speaks xboard's protocol
  book=FILE and bookdepth=N give it a Polyglot book of its own
  timemargin=MS forgives so much overrun on each move
  startup=SECONDS is the wait for it to start, and timeout=SECONDS for a move without a clock
  restart=on starts it afresh for each game, and stderr=FILE keeps its standard error";

const KEYS: &str = "KEY=VALUE";

/// What is played, and what is written. The drop-in form fills in the same.
#[derive(Args, Debug)]
#[command(args_override_self = true)]
pub(crate) struct MatchArgs {
    #[command(flatten)]
    pub(super) engines: EngineKeys,
    /// Settings for every engine, such as tc=8+0.08. They override those after --engine
    #[arg(long, num_args = 1.., value_name = KEYS)]
    pub(super) each: Vec<String>,
    /// The book: file=F (EPD, PGN or Polyglot; plain, zip, gzip or zstd) order=random|sequential plies=N start=N format=epd|pgn|polyglot [default: the bundled sharp book]
    #[arg(long, num_args = 1.., value_name = KEYS)]
    pub(super) openings: Vec<String>,
    /// Stop as soon as an SPRT has a verdict. Give a preset such as gainer, or elo0=0 elo1=5 alpha=0.05 beta=0.05 model=normalized|logistic|bayesian
    #[arg(long, num_args = 0.., value_name = KEYS)]
    pub(super) sprt: Option<Vec<String>>,
    /// How many openings every two engines play; each is a pair of games [default: 100, or no limit with --sprt]
    #[arg(long, value_name = "PAIRS")]
    pub(super) rounds: Option<u64>,
    /// How many games are played from each opening
    #[arg(long, value_name = "N", default_value_t = 2)]
    pub(super) games: u32,
    /// The most games that this machine plays at once [default: as many as it has cores for]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub(super) concurrency: Option<u32>,
    /// Play Chess960
    #[arg(long)]
    pub(super) chess960: bool,
    /// With more than two engines: all play all, or the first plays the others
    #[arg(long, value_enum, default_value_t = Tournament::Roundrobin)]
    pub(super) tournament: Tournament,
    /// In a gauntlet, how many of the first engines meet the rest [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub(super) seeds: Option<u32>,
    /// The first engine keeps its colour
    #[arg(long)]
    pub(super) noswap: bool,
    /// The first engine begins with Black
    #[arg(long)]
    pub(super) reverse: bool,
    /// Compute the statistics from single games, and not from pairs
    #[arg(long)]
    pub(super) trinomial: bool,
    /// Give each game cores of its own, from a list such as 3,5,7-11
    #[arg(long, value_name = "CORES", num_args = 0..=1, default_missing_value = "")]
    pub(super) pin: Option<String>,
    /// Wait this many milliseconds before each game
    #[arg(long, value_name = "MS", default_value_t = 0)]
    pub(super) wait: u32,
    /// The encoding of a book that is not UTF-8
    #[arg(long, value_name = "NAME")]
    pub(super) encoding: Option<Encoding>,
    #[arg(long, hide = true, value_parser = refuse_hash)]
    hash: Option<String>,
    #[command(flatten)]
    pub(super) adjudication: AdjudicationArgs,
    #[command(flatten)]
    pub(super) records: RecordArgs,
    #[arg(skip)]
    pub(super) drop_in: DropInSettings,
}

/// What only the drop-in form can set.
#[derive(Clone, Debug, Default)]
pub(super) struct DropInSettings {
    pub(super) dialect: Dialect,
    pub(super) stop_at_fault: bool,
    pub(super) skip_bad_options: bool,
    pub(super) max_games: Option<u64>,
    pub(super) skips_mate_pvs: bool,
    /// `-variant standard` was given.
    pub(super) is_standard: bool,
    pub(super) shows_dialogue: bool,
    pub(super) shows_latency: bool,
    /// `-startup-ms`, `-ucinewgame-ms` and `-ping-ms`.
    pub(super) waits_ms: [Option<u64>; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(super) enum Tournament {
    #[value(alias = "round-robin")]
    Roundrobin,
    Gauntlet,
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Adjudication")]
pub(super) struct AdjudicationArgs {
    /// End a level game as a draw. With movenumber=40 movecount=8 score=10, that is after move 40, once both sides have scored within 10 centipawns for 8 moves. A capture or a pawn move starts the count again
    #[arg(long, num_args = 1.., value_name = KEYS)]
    pub(super) draw: Option<Vec<String>>,
    /// End a lost game. With movecount=3 score=400, a side loses once it has scored -400 or less for 3 moves. With twosided=true its opponent must agree
    #[arg(long, num_args = 1.., value_name = KEYS)]
    pub(super) resign: Option<Vec<String>>,
    /// End a game as a draw after this many moves by each engine
    #[arg(long, value_name = "N")]
    pub(super) maxmoves: Option<u32>,
    /// Folders of Syzygy tables, separated as in PATH
    #[arg(long, value_name = "PATHS")]
    pub(super) tb: Option<String>,
    /// Probe only positions of at most this many pieces
    #[arg(long, value_name = "N")]
    pub(super) tbpieces: Option<u32>,
    /// A win counts even if the fifty-move rule would spoil it
    #[arg(long)]
    pub(super) tbignore50: bool,
    /// Which of the tables' results end a game [default: both]
    #[arg(long, value_enum, ignore_case = true, value_name = "RESULTS")]
    pub(super) tbadjudicate: Option<TableResults>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
#[value(rename_all = "snake_case")]
pub(super) enum TableResults {
    Both,
    WinLoss,
    Draw,
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Records")]
pub(super) struct RecordArgs {
    /// Write the games: file=F append=true notation=san|lan|uci min=false; also nodes, seldepth, nps, hashfull, tbhits, pv, timeleft and latency, each =true, and match_line=REGEX
    #[arg(long, num_args = 1.., value_name = KEYS)]
    pub(super) pgnout: Option<Vec<String>>,
    /// Write each game's final position: file=F append=true
    #[arg(long, num_args = 1.., value_name = KEYS)]
    pub(super) epdout: Option<Vec<String>>,
    /// Log each crash, illegal move or loss on time: file=F append=true. engine=true adds all UCI lines, level=info adds every result, and compress=true writes gzip
    #[arg(long, num_args = 1.., value_name = KEYS)]
    pub(super) log: Option<Vec<String>>,
    /// Show the result block on standard error after every N pairs [default: now and then]
    #[arg(long, value_name = "N")]
    pub(super) ratinginterval: Option<u64>,
    /// The Event tag [default: plyfleet match]
    #[arg(long, value_name = "TEXT")]
    pub(super) event: Option<String>,
    /// The Site tag
    #[arg(long, value_name = "TEXT", default_value = "?")]
    pub(super) site: String,
}

fn refuse_hash(_: &str) -> anyhow::Result<String> {
    anyhow::bail!(
        "it sets the size of a perft table; set an engine's hash with `--each option.Hash=MB`"
    )
}

/// The words of each `--engine`. A derived argument would run them together.
#[derive(Debug)]
pub(crate) struct EngineKeys(pub(crate) Vec<Vec<String>>);

impl Args for EngineKeys {
    fn augment_args(command: Command) -> Command {
        let engine = Arg::new("engine")
            .long("engine")
            .value_name(KEYS)
            .num_args(1..)
            .action(ArgAction::Append);
        command.arg(
            engine
                .help("An engine; give two or more. The first is the candidate")
                .long_help(ENGINE_HELP),
        )
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for EngineKeys {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let engines = matches.get_occurrences::<String>("engine").into_iter().flatten();
        Ok(Self(engines.map(|words| words.cloned().collect()).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|keys| *self = keys)
    }
}
