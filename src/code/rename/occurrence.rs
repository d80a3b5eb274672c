//! What a name does at one place in a file, in terms that all the languages share.

use std::ops::Range;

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
    /// The type in whose body it stands.
    pub class: Option<Class>,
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
    /// The definition of a method or a field.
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

#[derive(Clone, Debug, PartialEq)]
pub struct Module {
    /// The last part of its path.
    pub name: String,
    /// Whether it is from outside the project.
    pub is_outside: bool,
}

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

#[derive(Clone, Debug)]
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
        Self::Member(Member {
            is_method: true,
            overrides,
            is_tied: false,
            value: Receiver::Unknown,
        })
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
}

impl Occurrence {
    pub fn binding(&self) -> Option<&Binding> {
        match &self.role {
            Role::Binding(binding) => Some(binding),
            _ => None,
        }
    }

    pub fn member(&self) -> Option<&Member> {
        match &self.role {
            Role::Member(member) => Some(member),
            _ => None,
        }
    }

    /// Whether its meaning is found by scope.
    pub fn is_lexical(&self) -> bool {
        matches!(self.role, Role::Binding(_) | Role::Use | Role::TypeUse | Role::TopUse)
    }

    pub fn class_name(&self) -> &str {
        self.class.as_ref().map_or("", |class| &class.name)
    }
}
