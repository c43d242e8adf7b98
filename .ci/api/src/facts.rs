//! What a caller may rely on at each public path, wherever in the workspace the item is defined.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use rustdoc_types::{Attribute, Id, Impl, Item, ItemEnum, StructKind, Type, VariantKind};

use crate::libraries::{Libraries, Library};

/// The facts of each public path.
pub type Facts = BTreeMap<String, BTreeSet<String>>;

/// The code that is generated from the `.proto` files, which have a snapshot of their own.
const GENERATED: &str = "plyfleet.v1.rs";

/// The compiler implements these, and stable code cannot name them.
const UNSTABLE_TRAITS: [&str; 4] = ["Freeze", "StructuralPartialEq", "TrivialClone", "UnsafeUnpin"];

/// Stands for the path of an `impl` whose type is not ours, such as `From<Ours> for String`.
const OTHER_TYPES: &str = "(types of other crates)";

pub fn of(libraries: &Libraries) -> Result<Facts> {
    let mut walk = Walk { libraries, impls: Vec::new(), facts: Facts::new() };
    // An `impl` may lie in another crate than its type.
    for library in libraries.values() {
        for entry in library.declarations.keys().filter_map(|id| Entry::get(library, id)) {
            let ItemEnum::Impl(block) = &entry.item.inner else { continue };
            let owner = match &block.for_ {
                Type::ResolvedPath(path) => walk.resolve(library, &path.id),
                _ => None,
            };
            match owner {
                _ if entry.is_generated() || block.is_negative => {}
                Some(owner) if owner.is_generated() && block.is_synthetic => {}
                Some(owner) => walk.impls.push((owner.item, entry, block)),
                None => walk.add_impl(OTHER_TYPES, entry, block),
            }
        }
    }
    for (name, library) in libraries {
        walk.visit(name, Entry::get(library, &library.docs.root).context("a crate has no root")?);
    }
    Ok(walk.facts)
}

/// An item, and the library that defines it.
#[derive(Clone, Copy)]
struct Entry<'a> {
    library: &'a Library,
    item: &'a Item,
}

impl<'a> Entry<'a> {
    fn get(library: &'a Library, id: &Id) -> Option<Self> {
        let item = library.docs.index.get(id).filter(|item| item.crate_id == 0)?;
        Some(Self { library, item })
    }

    fn members(self, ids: &[Id]) -> Vec<Self> {
        ids.iter().filter_map(|id| Self::get(self.library, id)).collect()
    }

    fn name(self) -> &'a str {
        self.item.name.as_deref().unwrap_or_default()
    }

    fn is_generated(self) -> bool {
        self.item.span.as_ref().is_some_and(|span| span.filename.ends_with(GENERATED))
    }
}

struct Walk<'a> {
    libraries: &'a Libraries,
    /// Each `impl`, after the type that it is for.
    impls: Vec<(&'a Item, Entry<'a>, &'a Impl)>,
    facts: Facts,
}

impl<'a> Walk<'a> {
    /// The item that `library` knows as `id`, if the workspace defines it.
    fn resolve(&self, library: &'a Library, id: &Id) -> Option<Entry<'a>> {
        Entry::get(library, id).or_else(|| {
            let wanted = library.docs.paths.get(id)?;
            let home = self.libraries.get(&wanted.path[0])?;
            let mut paths = home.docs.paths.iter();
            let (id, _) = paths.find(|(_, it)| it.path == wanted.path && it.kind == wanted.kind)?;
            Entry::get(home, id)
        })
    }

    fn add(&mut self, path: &str, fact: impl Into<String>) {
        self.facts.entry(path.into()).or_default().insert(fact.into());
    }

    fn visit(&mut self, path: &str, entry: Entry<'a>) {
        match &entry.item.inner {
            ItemEnum::Module(module) => {
                if !entry.is_generated() {
                    self.add(path, "pub mod");
                }
                self.visit_module(path, entry.members(&module.items));
            }
            _ if entry.is_generated() => {}
            _ => self.add_item(path, entry),
        }
        for (owner, header, block) in self.impls.clone() {
            if std::ptr::eq(owner, entry.item) {
                self.add_impl(path, header, block);
            }
        }
    }

    fn visit_module(&mut self, path: &str, members: Vec<Entry<'a>>) {
        for member in members {
            let ItemEnum::Use(import) = &member.item.inner else {
                self.visit(&format!("{path}::{}", member.name()), member);
                continue;
            };
            let named = format!("{path}::{}", import.name);
            match import.id.and_then(|id| self.resolve(member.library, &id)) {
                Some(target) if import.is_glob => match &target.item.inner {
                    ItemEnum::Module(it) => self.visit_module(path, target.members(&it.items)),
                    ItemEnum::Enum(it) => self.visit_module(path, target.members(&it.variants)),
                    _ => {}
                },
                Some(target) => self.visit(&named, target),
                None => self.add(&named, format!("pub use {}", self.shorten(&import.source))),
            }
        }
    }

    fn add_item(&mut self, path: &str, entry: Entry<'a>) {
        self.add_declaration(path, "", entry);
        // The members, and whether a caller can list them all in a literal or a pattern.
        let (ids, is_complete) = match &entry.item.inner {
            ItemEnum::Enum(it) => (it.variants.clone(), !it.has_stripped_variants),
            ItemEnum::Struct(it) => match &it.kind {
                StructKind::Plain { fields, has_stripped_fields } => {
                    (fields.clone(), !has_stripped_fields)
                }
                StructKind::Tuple(fields) => (vec![], fields.iter().all(Option::is_some)),
                StructKind::Unit => (vec![], true),
            },
            ItemEnum::Variant(it) => match &it.kind {
                VariantKind::Struct { fields, has_stripped_fields } => {
                    (fields.clone(), !has_stripped_fields)
                }
                VariantKind::Tuple(_) | VariantKind::Plain => (vec![], true),
            },
            ItemEnum::Trait(it) => {
                if it.is_dyn_compatible {
                    self.add(path, "dyn compatible");
                }
                let required = entry.members(&it.items).into_iter().filter(is_required);
                self.add(path, format!("requires {:?}", sorted_names(required)));
                (it.items.clone(), false)
            }
            _ => (vec![], false),
        };
        let members = entry.members(&ids);
        if is_complete && !entry.item.attrs.contains(&Attribute::NonExhaustive) {
            self.add(path, format!("exhaustive {:?}", sorted_names(members.iter().copied())));
        }
        for member in members {
            match member.item.inner {
                ItemEnum::Variant(_) => {
                    self.add_item(&format!("{path}::{}", member.name()), member)
                }
                _ => self.add_declaration(path, "", member),
            }
        }
    }

    fn add_impl(&mut self, path: &str, entry: Entry<'a>, block: &Impl) {
        let header = self.shorten(&entry.library.declarations[&entry.item.id]);
        let members = entry.members(&block.items).into_iter();
        let Some(implemented) = &block.trait_ else {
            // Without generics, the header says nothing that the path does not.
            let context = if header.contains('<') { format!("{header}: ") } else { String::new() };
            return members.for_each(|member| self.add_declaration(path, &context, member));
        };
        if !UNSTABLE_TRAITS.contains(&implemented.path.rsplit("::").next().unwrap_or_default()) {
            // The trait fixes the signatures of the methods.
            for member in members.filter(|it| matches!(it.item.inner, ItemEnum::AssocType { .. })) {
                self.add_declaration(path, &format!("{header}: "), member);
            }
            self.add(path, header);
        }
    }

    fn add_declaration(&mut self, path: &str, context: &str, entry: Entry<'a>) {
        let declaration = self.shorten(&entry.library.declarations[&entry.item.id]);
        // A type may become exhaustive and a function `const`, so those are facts of their own.
        let plain = declaration.replace("#[non_exhaustive] ", "").replace("const fn ", "fn ");
        if declaration.contains("const fn ") {
            self.add(path, format!("const fn {}", entry.name()));
        }
        self.add(path, format!("{context}{plain}"));
    }

    /// Cuts each path down to its last name, so that an item may move. Those from outside the
    /// workspace and the standard library also keep their first: `anyhow::Error`, `Self::Item`.
    fn shorten(&self, text: &str) -> String {
        let ends_path = |letter: char| !letter.is_alphanumeric() && !"_:".contains(letter);
        let shorten = |word: &str| match (word.split_once("::"), word.rsplit_once("::")) {
            (Some((first, _)), Some((_, last))) => {
                let is_standard = ["std", "core", "alloc"].contains(&first);
                if is_standard || self.libraries.contains_key(first) {
                    last.to_owned()
                } else {
                    format!("{first}::{last}")
                }
            }
            _ => word.to_owned(),
        };
        text.split_inclusive(ends_path).map(shorten).collect()
    }
}

/// Whether everyone who implements its trait has to define it.
fn is_required(member: &Entry) -> bool {
    match &member.item.inner {
        ItemEnum::Function(function) => !function.has_body,
        ItemEnum::AssocConst { value, .. } => value.is_none(),
        _ => true,
    }
}

fn sorted_names<'a>(members: impl Iterator<Item = Entry<'a>>) -> BTreeSet<&'a str> {
    members.map(Entry::name).collect()
}
