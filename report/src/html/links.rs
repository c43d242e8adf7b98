//! The addresses that a report's part of a page may lead to.

/// Where other pages are, which differs between a server and a static copy.
pub trait PageLinks {
    fn run_link(&self, id: i64) -> String;
    fn series_link(&self, name: &str) -> String;
}

#[derive(Clone, Copy)]
pub struct Links<'a> {
    pub pages: &'a dyn PageLinks,
    /// Where its games can be read, if they can.
    pub games: Option<GameSource>,
}

/// Where the games of a match are: in a run of their own, or in one stage of a run.
#[derive(Clone, Copy)]
pub struct GameSource {
    pub run: i64,
    pub stage: Option<u32>,
}

impl GameSource {
    /// The address of one of its pages or files, ready for more of a query.
    pub fn link(self, page: &str) -> String {
        let stage = self.stage.map(|stage| format!("stage={stage}&")).unwrap_or_default();
        format!("/runs/{}/{page}?{stage}", self.run)
    }

    pub fn game_link(self, number: u64) -> String {
        format!("{}number={number}", self.link("game"))
    }
}
