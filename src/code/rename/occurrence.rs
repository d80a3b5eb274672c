//! What a name does at one place in a file, in terms that all the languages share.

use std::ops::Range;

use tree_sitter::Node;

/// The scope of what is declared at the top of a file.
pub const TOP: Range<usize> = 0..usize::MAX;

/// One place where the name is written.
#[derive(Clone, Debug)]
pub struct Occurrence {
    pub place: Range<usize>,
    pub role: Role,
    /// Whether it is the key of a shorthand such as `{ name }`. Another occurrence there is its
    /// value.
    pub is_key: bool,
    /// The type in whose body a member stands. It has no name if there is none.
    pub class: Class,
    /// Where the body of the innermost function round it starts, or 0.
    pub function: usize,
    /// Whether it is a member that one of the same name passes on, as in `self.size = other.size`.
    pub is_relayed: bool,
}

/// What the name does at an occurrence.
#[derive(Clone, Debug)]
pub enum Role {
    Binding(Binding),
    /// It means the innermost binding.
    Use,
    /// As `Use`, but no variable hides what it means: a type, or a macro.
    TypeUse,
    /// It means what the top of the file has, whatever is round it.
    TopUse,
    /// It names something of another module, and binds nothing here.
    Imported(Module),
    /// A JavaScript module gives it to others under this name.
    Export,
    Member(Member),
    /// A member of something.
    Access(Receiver),
    /// A keyword argument in a call of this function.
    Argument(String),
    /// A key of an object literal, which may be plain data, with the type that the literal is given.
    DataKey(Receiver),
    /// It marks a member of a TypeScript interface, which such keys have to match.
    Signature,
    /// The role of the key in a shorthand.
    Shorthand(Box<Role>),
    /// The name matters here in a way that a rename cannot follow. The text completes "There it …".
    Obstacle(Affects, &'static str),
}

/// Which renames an obstacle stands in the way of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Affects {
    /// A rename of whatever else is at the very same place.
    Itself,
    Members,
    /// Renames of members and of top-level declarations.
    Declarations,
    /// Renames of parameters that can be passed by name.
    Parameters,
    /// A rename of the same place to a name that does not start with a capital.
    Capital,
    /// Renames of anything in this file.
    Anything,
}

/// A declaration that gives the name a meaning in a scope.
#[derive(Clone, Debug)]
pub struct Binding {
    pub kind: Kind,
    /// Where it can be seen.
    pub scope: Range<usize>,
    /// Where it has been given its value.
    pub ready: usize,
    pub value: Receiver,
}

/// What a binding declares.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// A function or a type.
    Item,
    /// An item that other files see with no import: a macro, or one of a script.
    AmbientItem,
    Variable,
    /// A parameter, with the names by which its function is called if it can be passed by name.
    Parameter(Vec<String>),
    /// It has the same name in that module.
    Import(Module),
    /// It stands for that module, or for something that has another name there.
    Alias(Module),
    /// It is the module's own name, which its file has too.
    Module(Module),
    /// A C declaration of something that is defined elsewhere.
    Prototype,
    /// A Python member, which the rest of the class body sees, but not its methods.
    InClass,
    /// Python's `global`.
    Global,
    /// Python's `nonlocal`.
    Nonlocal,
}

/// A module that a file imports.
#[derive(Clone, Debug, PartialEq)]
pub struct Module {
    /// The last part of its path.
    pub name: String,
    /// Whether it is from outside the project.
    pub is_outside: bool,
}

/// The definition of a method or a field.
#[derive(Clone, Debug)]
pub struct Member {
    pub is_method: bool,
    /// Whether it is marked as implementing what another type declares.
    pub overrides: bool,
    /// Whether the same name is also a variable, an item or a parameter, and the two change
    /// together.
    pub is_tied: bool,
    pub value: Receiver,
}

/// What an expression is, as far as one file tells.
#[derive(Clone, Debug, PartialEq)]
pub enum Receiver {
    /// Still to be worked out, from the expression there.
    Expression(Range<usize>),
    /// Still to be worked out, from the type that is written there.
    Annotation(Range<usize>),
    /// `self` or `this`.
    Own,
    /// A type that is not known to be from outside the project, or a value of it.
    Type(String),
    /// What the project's variable of this name holds, or what its function returns.
    Named(String),
    /// What a field of something holds, or what its method returns.
    Part(Box<Receiver>, String),
    /// A value of a type with no name, such as an object literal.
    Literal,
    /// `None` or `null`, which says nothing of what else a variable holds.
    Nothing,
    /// A module of the project.
    Module(String),
    /// A module or a type from outside the project.
    Library,
    /// A value of a type from outside the project.
    Foreign,
    /// What something from outside the project returned, which may be anything.
    Doubtful,
    Unknown,
}

/// A type that has members.
#[derive(Clone, Debug, Default)]
pub struct Class {
    pub name: String,
    /// The last part of each base's name.
    pub bases: Vec<String>,
    pub has_outside_base: bool,
}

impl Role {
    pub fn binding(kind: Kind, scope: Range<usize>) -> Self {
        Self::Binding(Binding { kind, scope, ready: 0, value: Receiver::Unknown })
    }

    pub fn variable(scope: Range<usize>, value: Receiver) -> Self {
        Self::Binding(Binding { kind: Kind::Variable, scope, ready: 0, value })
    }

    /// A parameter that is passed only by position.
    pub fn parameter(scope: Range<usize>, value: Receiver) -> Self {
        Self::Binding(Binding { kind: Kind::Parameter(Vec::new()), scope, ready: 0, value })
    }

    pub fn method(overrides: bool) -> Self {
        let value = Receiver::Unknown;
        Self::Member(Member { is_method: true, overrides, is_tied: false, value })
    }

    pub fn field(value: Receiver) -> Self {
        Self::Member(Member { is_method: false, overrides: false, is_tied: false, value })
    }

    pub fn tied_field(value: Receiver) -> Self {
        Self::Member(Member { is_method: false, overrides: false, is_tied: true, value })
    }

    pub fn shorthand(key: Self) -> Self {
        Self::Shorthand(Box::new(key))
    }

    /// The role of a name in a string that is given to something like `getattr`.
    pub fn reflection() -> Self {
        Self::Obstacle(Affects::Declarations, "is named in a string that the program looks up")
    }

    /// An obstacle to renaming the name at this very place.
    pub fn pinned(why: &'static str) -> Self {
        Self::Obstacle(Affects::Itself, why)
    }
}

impl Kind {
    /// Whether it is a function or a type.
    pub fn is_item(&self) -> bool {
        matches!(self, Self::Item | Self::AmbientItem)
    }

    /// Whether it is a variable or a parameter.
    pub fn is_value(&self) -> bool {
        matches!(self, Self::Variable | Self::Parameter(_))
    }
}

impl Module {
    /// The project's module of this name.
    pub fn own(name: &str) -> Self {
        Self { name: name.into(), is_outside: false }
    }
}

impl Class {
    /// Its name and those of its bases.
    pub fn family(&self) -> impl Iterator<Item = &str> {
        self.bases.iter().chain([&self.name]).map(String::as_str)
    }
}

impl Receiver {
    pub fn expression(node: Option<Node>) -> Self {
        node.map_or(Self::Unknown, |node| Self::Expression(node.byte_range()))
    }

    pub fn annotation(node: Option<Node>) -> Self {
        node.map_or(Self::Unknown, |node| Self::Annotation(node.byte_range()))
    }

    /// The expression `suffix`, at the end of `prefix`, which is the start of the file.
    pub fn at_end(prefix: &str, suffix: &str) -> Self {
        Self::Expression(prefix.len() - suffix.len()..prefix.len())
    }

    /// This receiver, or `other` if this one is unknown.
    pub fn or(self, other: Self) -> Self {
        if self == Self::Unknown { other } else { self }
    }

    /// The name that other files have to be asked about, if there is one.
    pub fn name(&self) -> Option<&String> {
        match self {
            Self::Type(name) | Self::Named(name) | Self::Part(_, name) => Some(name),
            _ => None,
        }
    }

    /// Whether it comes from outside the project.
    pub fn is_outside(&self) -> bool {
        matches!(self, Self::Library | Self::Foreign | Self::Doubtful)
    }
}

impl From<Module> for Receiver {
    fn from(module: Module) -> Self {
        if module.is_outside { Self::Library } else { Self::Module(module.name) }
    }
}

impl Occurrence {
    pub fn binding(&self) -> Option<&Binding> {
        if let Role::Binding(binding) = &self.role { Some(binding) } else { None }
    }

    pub fn member(&self) -> Option<&Member> {
        if let Role::Member(member) = &self.role { Some(member) } else { None }
    }

    /// The function that it is a keyword argument of.
    pub fn callee(&self) -> Option<&str> {
        if let Role::Argument(callee) = &self.role { Some(callee) } else { None }
    }

    /// Whether it binds the name in exactly `scope`.
    pub fn binds_in(&self, scope: &Range<usize>) -> bool {
        self.binding().is_some_and(|binding| binding.scope == *scope)
    }

    /// Whether its meaning is found by scope.
    pub fn is_lexical(&self) -> bool {
        matches!(self.role, Role::Binding(_) | Role::Use | Role::TypeUse | Role::TopUse)
    }
}
