//! Files that are likely to hold keys or passwords, as far as their names tell.

use std::path::Path;

use crate::plain::among;

const NAMES: &str = ".env .envrc .dev.vars .netrc _netrc .npmrc .pypirc .pgpass .my.cnf .htpasswd \
    .git-credentials .dockercfg .s3cfg .vault-token credentials secrets kubeconfig \
    id_rsa id_dsa id_ecdsa id_ed25519 id_ecdsa_sk id_ed25519_sk";
const EXTENSIONS: &str = "env pem key p8 p12 pfx ppk jks keystore kdbx tfvars tfstate";
/// `secrets.yaml` holds secrets, and `secrets.py` is code about them.
const DATA_EXTENSIONS: &str = "json yaml yml toml ini xml txt properties conf cfg";
const DATA_STEMS: [&str; 5] =
    ["secret", "secrets", "credentials", "service-account", "service_account"];
const FOLDERS: &str = ".ssh .aws .gnupg .kube .docker .secrets";
/// Made to be shared.
const SAMPLES: &str = "example sample template dist defaults pub";

pub fn is_likely_secret(path: &Path) -> bool {
    let path = path.to_string_lossy().to_lowercase();
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", &path));
    let name = name.trim_end_matches('~');
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let is_data =
        among(DATA_EXTENSIONS, extension) && DATA_STEMS.iter().any(|it| stem.ends_with(it));
    let is_secret = among(NAMES, name)
        || [".env.", ".env-", ".env_"].iter().any(|start| name.starts_with(start))
        || among(EXTENSIONS, extension)
        || is_data
        || folders.split('/').any(|folder| among(FOLDERS, folder))
        // A remote's address may have a token in it.
        || (name == "config" && folders.rsplit('/').next() == Some(".git"));
    is_secret && !name.split('.').skip(1).any(|part| among(SAMPLES, part))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_told_from_code_about_keys() {
        let secret = ".env api/.ENV.local prod.env tls/site.key .ssh/work id_rsa app-secrets.yaml .git/config";
        secret.split(' ').for_each(|it| assert!(is_likely_secret(Path::new(it)), "{it}"));
        let plain =
            ".env.example id_rsa.pub secrets.py src/env.rs keyboard.ts config environment.yml";
        plain.split(' ').for_each(|it| assert!(!is_likely_secret(Path::new(it)), "{it}"));
    }
}
