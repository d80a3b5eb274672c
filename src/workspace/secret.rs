//! Files that are likely to hold keys or passwords, as their names or their first lines tell.

use std::path::Path;

use super::{FileChange, Workspace};
use crate::plain::is_listed;
use crate::{os, syntax};

const NAMES: &str = ".env .envrc .flaskenv .dev.vars .netrc _netrc .npmrc .pypirc .pgpass .my.cnf \
    .mylogin.cnf .htpasswd .git-credentials .dockercfg .dockerconfigjson .s3cfg .boto .vault-token \
    .vault_pass .vault-pass .terraformrc .authinfo .authinfo.gpg .msmtprc .fetchmailrc .histfile \
    .xauthority .sentryclirc .databrickscfg .claude.json .secret .secrets credentials secrets \
    kubeconfig token.json token.pickle token.txt kaggle.json rclone.conf wallet.dat \
    local.settings.json key.properties keystore.properties fish_history logins.json key3.db \
    key4.db cookies.sqlite cookies.txt .pg_service.conf pg_service.conf pgpass.conf .yarnrc.yml \
    wp-config.php key.json keyfile.json access_tokens.db";
const EXTENSIONS: &str = "env pem key p8 p12 pfx ppk jks keystore kdbx tfvars tfstate kubeconfig \
    keytab ovpn keychain keychain-db keyring kwl secret";
/// The extensions of data files. `secrets.yaml` holds secrets, and `secrets.py` is code about them.
const DATA_EXTENSIONS: &str = "json jsonc json5 yaml yml toml ini xml txt csv properties conf cfg";
/// A data file is a secret if a part of its name, without its `-` and `_`, ends in one of these.
const DATA_ENDINGS: &str = "secret secrets credentials creds passwords serviceaccountkey accesskey \
    accesskeys apikey apikeys privatekey kubeconfig tfvars tfstate";
const STORE_STEMS: &str = "secrets credentials .secrets";
/// Extensions that mean a secret only after one of [`STORE_STEMS`], as in `secrets.sh` or
/// `credentials.db`. `check-secrets.sh` is code.
const STORE_EXTENSIONS: &str = "sh bash zsh fish ps1 db sqlite sqlite3";
/// Words that make `gcp-key.json` and `access_token.json` secrets, while `primary-key.json` is
/// none.
const OWNERS: &str = "gcp gcs gce gke gcloud google firebase sa service account aws azure ssh deploy \
    access refresh auth oauth api";
/// Words that rule a secret out: `db_password.txt` holds a password, but `reset_password.txt` is a
/// letter and `get-token` a script.
const ACTIONS: &str = "reset forgot change changed confirm set get update verify check create \
    generate gen make fetch rotate invalid expired test";
/// The names that Google's console gives to the keys that it makes.
const JSON_SIGNS: [&str; 3] = ["clientsecret", "firebaseadminsdk", "serviceaccount"];
const SSH_KEYS: [&str; 4] = ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
/// Folders below which everything is a secret.
const FOLDERS: &str = ".ssh .aws .azure .oci .gnupg .kube .docker .secrets .password-store .pki \
    .mozilla .thunderbird .bash_sessions .zsh_sessions";
/// Files and folders where programs keep logins, as the end of a path or a run of its folders.
const PLACES: [(&str, &str); 21] = [
    (
        ".config",
        "gh hub glab-cli gcloud doctl hcloud op sops rclone stripe netlify configstore \
        github-copilot google-chrome chromium bravesoftware microsoft-edge vivaldi opera mozilla \
        containers/auth.json composer/auth.json stepglass/config.toml",
    ),
    (".local", "share/keyrings share/kwalletd share/opencode/auth.json share/atuin"),
    ("library", "keychains cookies"),
    ("application support", "google/chrome chromium bravesoftware firefox stepglass/config.toml"),
    (".cache", "huggingface/token huggingface/stored_tokens"),
    (".huggingface", "token"),
    (".codex", "auth.json"),
    (".gemini", ".env oauth_creds.json"),
    (".continue", "config.json config.yaml"),
    (".cursor", "mcp.json"),
    (".composer", "auth.json"),
    (".m2", "settings.xml settings-security.xml"),
    (".gradle", "gradle.properties"),
    (".bundle", "config"),
    (".subversion", "auth"),
    (".terraform.d", "credentials.tfrc.json"),
    (".fly", "config.yml"),
    (".netlify", "config.json"),
    (".gnome2", "keyrings"),
    ("default", "cookies"),
    ("network", "cookies"),
];
/// What editors and people add to the name of a copy.
const COPIES: &str = "bak backup bkp old orig save saved copy tmp swp swo";
/// Parts of the names of files that are made to be shared.
const SAMPLES: &str = "example sample template dist defaults pub";
/// How much of a file's start is looked at for a private key.
const HEAD_BYTES: usize = 8 << 10;

/// Whether the name of the file at `path`, or of a folder on the way, is one that secrets have.
pub fn is_likely_secret(path: &Path) -> bool {
    let path = path.to_string_lossy().to_lowercase();
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", &path));
    let name = original(name);
    let is_secret = is_secret_name(name) || is_in_secret_place(&path, folders, name);
    is_secret && !is_sample(name)
}

fn is_sample(name: &str) -> bool {
    name.split('.').skip(1).any(|part| is_listed(SAMPLES, part))
}

/// The name of the file that `name` is a backup or an editor's copy of, or else `name` itself.
fn original(name: &str) -> &str {
    let mut name = name.trim_matches('#').trim_end_matches('~').trim_end_matches(" copy");
    while let Some((stem, ending)) = name.rsplit_once('.')
        && !stem.is_empty()
        && (is_listed(COPIES, ending) || ending.bytes().all(|byte| byte.is_ascii_digit()))
    {
        name = stem;
    }
    name
}

fn is_secret_name(name: &str) -> bool {
    let is_dotenv = [".env.", ".env-", ".env_"].iter().any(|start| name.starts_with(start));
    let is_history = name.starts_with('.') && name.ends_with("history");
    let is_ssh_key = SSH_KEYS.iter().any(|start| name.starts_with(start)) && !is_code(name);
    if is_listed(NAMES, name) || is_dotenv || is_history || is_ssh_key {
        return true;
    }
    let (stem, extension) =
        name.rsplit_once('.').filter(|parts| !parts.0.is_empty()).unwrap_or((name, ""));
    let has = |list| stem.split(['-', '_', '.']).any(|word| is_listed(list, word));
    let last = stem.rsplit(['-', '_', '.']).next().unwrap_or(stem);
    let is_one_secret = match extension {
        "" | "txt" => is_listed("password token", last) && !has(ACTIONS),
        "json" => is_listed("key token", last) && has(OWNERS) && !has(ACTIONS),
        _ => is_listed(STORE_STEMS, stem) && is_listed(STORE_EXTENSIONS, extension),
    };
    if is_one_secret {
        return true;
    } else if extension.is_empty() {
        let is_hidden_key = name.strip_prefix('.').is_some_and(|rest| is_listed(EXTENSIONS, rest));
        return is_hidden_key || name.ends_with("_key") || name.starts_with("login data");
    } else if !is_listed(DATA_EXTENSIONS, extension) {
        return is_listed(EXTENSIONS, extension);
    }
    let stem = stem.replace(['-', '_'], "");
    stem.split('.').any(|part| DATA_ENDINGS.split(' ').any(|ending| part.ends_with(ending)))
        || extension == "json" && JSON_SIGNS.iter().any(|sign| stem.contains(sign))
}

fn is_in_secret_place(path: &str, folders: &str, name: &str) -> bool {
    let mut rest = path;
    while let Some((folder, below)) = rest.split_once('/') {
        let leads_to = |place: &str| {
            below.strip_prefix(place).is_some_and(|end| end.is_empty() || end.starts_with('/'))
        };
        let mut places = PLACES.iter().filter(|(parent, _)| *parent == folder);
        // A remote's address may have a token in it, and each submodule has its own.
        let is_git_config = folder == ".git" && is_listed("config config.worktree", name);
        // Deeper down it is more likely a folder of Python environments.
        let is_env =
            is_listed(".envs .env.d", folder) && below.matches('/').count() < 2 && !is_code(name);
        let is_place = places.any(|(_, list)| list.split(' ').any(leads_to));
        if is_listed(FOLDERS, folder) || is_env || is_git_config || is_place {
            return true;
        }
        rest = below;
    }
    let is_data = match name.rsplit_once('.') {
        Some((_, extension)) => is_listed(DATA_EXTENSIONS, extension),
        None => name.starts_with(char::is_alphanumeric),
    };
    is_data && folders.rsplit('/').next().is_some_and(|folder| is_listed("secrets .env", folder))
}

fn is_code(name: impl AsRef<Path>) -> bool {
    syntax::is_code(name.as_ref())
}

/// Whether a file that starts with `content` is a private key, in PEM or in a JSON string.
fn is_private_key(content: &[u8]) -> bool {
    let head = String::from_utf8_lossy(&content[..content.len().min(HEAD_BYTES)]);
    let mut blocks = head.split("-----BEGIN ").skip(1).filter_map(|rest| rest.split_once("-----"));
    blocks.any(|(label, body)| {
        let next_line = ["\n", "\r\n", "\\n"].iter().find_map(|end| body.strip_prefix(end));
        label.contains("PRIVATE KEY")
            && next_line.is_some_and(|line| line.trim_start().starts_with(char::is_alphanumeric))
    })
}

impl Workspace {
    /// Whether the file at `relative` is a likely secret by its name, or a private key by its content.
    /// Source code with a key in it is not: it has to be searched and edited, and the key is masked.
    pub fn is_secret(&self, relative: &Path) -> bool {
        let head = || os::read_start(&self.root.join(relative), HEAD_BYTES).unwrap_or_default();
        is_likely_secret(relative) || !is_code(relative) && is_private_key(&head())
    }
}

impl FileChange {
    /// Like [`Workspace::is_secret`], for the file as it was or as it becomes.
    pub fn is_secret(&self) -> bool {
        let mut contents = self.versions().filter_map(|version| version.content.bytes());
        is_likely_secret(self.path.as_ref()) || !is_code(&self.path) && contents.any(is_private_key)
    }

    /// Whether it is made to be shared, as `.env.example` is.
    pub fn is_sample(&self) -> bool {
        is_sample(self.path.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_told_by_name() {
        let secret = ".env|api/.ENV.local|prod.env|tls/site.key|.ssh/work|id_rsa|app-secrets.yaml|\
            .git/config|.git/modules/sub/config|#.env#|.env.swp|.npmrc.bak|id_rsa.bak|\
            id_ed25519_github|deploy_key|client_secret_12.apps.googleusercontent.com.json|\
            serviceAccountKey.json|app-firebase-adminsdk-x1.json|token.json|secrets.prod.yaml|\
            terraform.tfstate.1700.backup|prod.auto.tfvars.json|admin_accessKeys.csv|\
            kubeconfig.yaml|secrets/db_password|.config/gh/hosts.yml|.config/gcloud/a/b.db|\
            .azure/msal_token_cache.bin|.local/share/keyrings/x|.zsh_history|.codex/auth.json|\
            .claude/.credentials.json|x/Profile 1/Login Data|/home/a/.cargo/credentials.toml|\
            password.txt|.vault_password|.pg_service.conf|.yarnrc.yml|wp-config.php|gcp-key.json|\
            sa-key.json|access_token.txt|.token|github_token|secrets.sh|credentials.db|\
            .envs/.production/.django|.env.d/prod";
        for path in secret.split('|') {
            assert!(is_likely_secret(Path::new(path)), "{path}");
        }
    }

    #[test]
    fn code_about_secrets_is_not_one() {
        let plain = ".env.example id_rsa.pub secrets.py src/env.rs keyboard.ts config \
            environment.yml src/secrets/mod.rs design/tokens.json locales/auth.json history \
            k8s/serviceaccount.yaml .config/ghostty/config id_rsa_test.go .git/HEAD v1.2 .bak \
            mail/reset_password.txt bin/get-token check-secrets.sh primary-key.json token.py \
            locales/password.json wp-config-sample.php .envs/a/lib/b.txt .mcp.json";
        for path in plain.split(' ') {
            assert!(!is_likely_secret(Path::new(path)), "{path}");
        }
    }

    #[test]
    fn a_private_key_is_told_from_a_mention_of_one() {
        assert!(is_private_key(b"Bag Attributes\r\n-----BEGIN EC PRIVATE KEY-----\r\nMHcC\r\n"));
        assert!(is_private_key(br#"{"private_key": "-----BEGIN PRIVATE KEY-----\nMIIE"}"#));
        assert!(!is_private_key(b"It starts with -----BEGIN PRIVATE KEY----- and is long."));
        assert!(!is_private_key(b"-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----"));
        assert!(!is_private_key(b"-----BEGIN CERTIFICATE-----\nMIIE\n"));
    }
}
