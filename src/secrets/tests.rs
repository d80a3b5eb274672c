use proptest::prelude::*;
use serde_json::json;

use super::*;

const KEY: &str = "q7Zp1Lx9Vb3Nm8Rt2Yw6Kd4Hs0Jf5GcAe";
const LINE: &str = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7x/Zq+Lm3Pw9k";

fn of_env_file(text: &str) -> Secrets {
    let mut secrets = Secrets::default();
    for (name, value) in dotenv::assignments(text) {
        secrets.extend(Secret::of_variable(name, &value));
    }
    secrets
}

/// In `expected`, `#` is a mask.
#[track_caller]
fn assert_masks(secrets: &Secrets, text: &str, expected: &str) {
    assert_eq!(secrets.masked(text), expected.replace('#', MASK));
}

#[test]
fn a_secret_is_told_by_its_variables_name() {
    let secret = "GITHUB_TOKEN AWS_SECRET_ACCESS_KEY PGPASSWORD MYSQL_PWD DB_PASS STRIPE_KEY \
        SECRET_KEY_BASE API_KEY_2 apiKey npm_config__authToken SLACK_WEBHOOK_URL GH_PAT DBPASS \
        DBPWD OPENAIKEY TS_AUTHKEY MASTERKEY APIKEYS PASSWORDS PASSCODE WIFI_PSK STRIPE_SK TOTP_SEED \
        DB_PASSWORD_USER PASSWORD_EMAIL API_KEY_BACKEND";
    for name in secret.split(' ') {
        assert_masks(&of_env_file(&format!("{name}={KEY}")), KEY, "#");
    }
    let plain = "PWD OLDPWD SSH_AUTH_SOCK KEYBOARD TOKENIZER TOKEN_URL PASSWORD_FILE PUBLIC_KEY \
        GIT_AUTHOR_NAME BYPASS COMMIT";
    for name in plain.split(' ') {
        assert_masks(&of_env_file(&format!("{name}={KEY}")), KEY, KEY);
    }
}

#[test]
fn ordinary_code_and_settings_stay_as_they_are() {
    let file = "MAX_TOKENS=4096\nTOKEN_BUDGET=900\nUSE_AUTH=true\nSSH_KEY=~/.ssh/work\nTOKEN=\nAPI_KEY=${OTHER}\n";
    let code = "token = get_token()\nTOKEN=settings.oauth2_token\nSECRET_KEY = os.environ['SECRET_KEY']\n\
        .sk-fading-circle-wrapper-inner {}\nfrom hub import hf_hub_download_with_retries_v2\n\
        postgres://user:password@localhost f'redis://{user}:{password}@h' http://h:8080/a@b\n\
        if pem.startswith('-----BEGIN PRIVATE KEY-----'):\n    return parsePrivateKeyFromPemText(pem)\n\
        e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855\n\
        e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855\n";
    let certificate =
        format!("-----BEGIN CERTIFICATE-----\n{LINE}\n{LINE}\n-----END CERTIFICATE-----");
    for text in [file, code, &certificate] {
        assert_eq!(of_env_file(file).masked(text), text);
    }
}

#[test]
fn a_short_value_or_a_word_is_masked_only_beside_its_name() {
    let secrets =
        of_env_file("DB_PASSWORD=postgres\nPIN_TOKEN=a1b\nSORT_KEY=created_at\nB_PASS=xkqjzhvbwm");
    for (text, expected) in [
        ("./.env:1:DB_PASSWORD=postgres", "./.env:1:DB_PASSWORD=#"),
        ("{\"DB_PASSWORD\": \"postgres\"}", "{\"DB_PASSWORD\": \"#\"}"),
        ("x\\nPIN_TOKEN='a1b'", "x\\nPIN_TOKEN='#'"),
        ("xkqjzhvbwm", "#"),
        ("image: postgres a1b created_at", "image: postgres a1b created_at"),
        ("DB_PASSWORD = postgres_password()", "DB_PASSWORD = postgres_password()"),
    ] {
        assert_masks(&secrets, text, expected);
    }
}

#[test]
fn every_dialect_of_env_file_is_read() {
    let secrets = of_env_file(
        "export A_TOKEN = one-1111 # note\r\nB_TOKEN='two \"2222'\r\n#C_TOKEN=old-3333\n\
         D_TOKEN=\"first-4444\r\nsecond-5555\"\nE_TOKEN=\"open-6666\nF_TOKEN=\"a\\\"b-7777\"\n",
    );
    for value in [
        "one-1111",
        "two \"2222",
        "two \\\"2222",
        "old-3333",
        "second-5555",
        "open-6666",
        "a\"b-7777",
    ] {
        assert_masks(&secrets, &format!("<{value}> note"), "<#> note");
    }
}

#[test]
fn passwords_inside_addresses_and_arguments_are_found() {
    let mut secrets = of_env_file(
        "DATABASE_URL=postgres://app:p%40ss/w0rd@db/x\nCACHE=redis://me:redis@h\nDSN=Server=h;Password=c0nn-str1ng;",
    );
    let arguments = [
        "--api-key",
        "flag-1111",
        "--token=join-2222",
        "Authorization: Bearer head-3333",
        "--port",
        "port-4444",
    ];
    secrets.extend(Secret::of_arguments(&arguments.map(String::from)));
    assert_masks(
        &secrets,
        "p%40ss/w0rd p@ss/w0rd c0nn-str1ng redis://me:redis@h",
        "# # # redis://me:#@h",
    );
    assert_masks(&secrets, "flag-1111 join-2222 head-3333 port-4444", "# # # port-4444");
    assert_masks(&Secrets::default(), "https://me:s3cr3t-pw@h/a@b", "https://me:#@h/a@b");
}

#[test]
fn a_secret_is_found_in_any_form_of_value() {
    for (line, expected) in [
        ("DB_PASSWORD_PROD=48151623", "DB_PASSWORD_PROD=#"),
        ("STRIPE_KEY_ACME=k9-Zq-x1-Lm-77-Pq", "STRIPE_KEY_ACME=#"),
        ("DB_PASSWORD=/x9.Kq2LmZ", "DB_PASSWORD=#"),
        ("B_PASSWORD=${B:-Zebra9Cross}", "B_PASSWORD=${B:-#}"),
        ("B_PASSWORD=${B:-cat}", "B_PASSWORD=${B:-#}"),
        ("DSN=root:pw@tcp(db:3306)/x", "DSN=root:#@tcp(db:3306)/x"),
        (r#"DB={"user":"a","password":"cat"}"#, r##"DB={"user":"a","password":"#"}"##),
        (r#"H={"Authorization": "Bearer b4d-c4t5"}"#, r#"H={"Authorization": "Bearer #"}"#),
    ] {
        assert_masks(&of_env_file(line), line, expected);
    }
    let mut secrets = of_env_file("API_KEYS=alphaKeyOne,betaKeyTwo\nA_PASS=hunter2\nB_PASS=redis");
    secrets.extend(Secret::of_arguments(&["--header=X-Api-Key: h34d-1111".into()]));
    assert_masks(&secrets, "betaKeyTwo h34d-1111 a://app:hunter2@db", "# # a://app:#@db");
    assert_masks(&secrets, "a://redis:redis@db hunter2", "a://redis:redis@db hunter2");
}

#[test]
fn a_random_value_is_masked_after_a_strong_name_in_any_style() {
    for shape in [
        "aws_secret_access_key = #",
        "a.yml:3:  db_password: #",
        "a.sh:3:A_KEY=#",
        "{\"apiKey\": \"#\", \"b\": 1}",
        "token := \"#\"",
        "> Authorization: Bearer #",
        "/a?access_token=#&b=1",
    ] {
        assert_masks(&Secrets::default(), &shape.replace('#', KEY), shape);
    }
    let code = format!(
        "token = base64Url256Encoder\npassword: 'testpassword12345'\nkey: {KEY}\nsecret = {KEY}()\n\
         Bearer authentication_scheme\nsha = \"{KEY}\""
    );
    assert_eq!(Secrets::default().masked(&code), code);
}

#[test]
fn other_secret_files_give_their_secrets_and_not_the_names_in_them() {
    let top = tempfile::tempdir().unwrap();
    let files = [
        (".npmrc", "//r.example/:_authToken=#", "0f8e7d6c-1234"),
        (".aws/credentials", "[a]\naws_secret_access_key = #", "aw5x/1111"),
        ("secrets.yaml", "db_password: #\nsecretKey: #\npassword: password", "DATABASE_URL"),
        (".envs/.local/.postgres", "POSTGRES_PASSWORD=#", "YakCross9"),
        ("wp-config.php", "define( 'DB_PASSWORD', '#' );", "w0rd-pr3ss"),
        (".mcp.json", "{\"args\": [\"--token\",\n \"#\"]}", "mcp-t0ken"),
        (".netrc", "machine a login b password #", "netrc"),
        (".pgpass", "db:5432:*:app:#", "elephant"),
        ("password.txt", "#\n", "swordfish"),
    ];
    for (name, shape, value) in files {
        let path = top.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, shape.replace('#', value)).unwrap();
    }
    let mut secrets = Secrets::default();
    secrets.extend(EnvFiles::of(top.path()).look(Reach::Far));
    for (name, shape, value) in files {
        let found = format!("{name}:{shape}");
        assert_masks(&secrets, &found.replace('#', value), &found);
    }
    let code = "connect(env['DATABASE_URL'], password=password)";
    assert_eq!(secrets.masked(code), code);
}

#[test]
fn a_secret_that_is_cut_or_wrapped_is_masked() {
    let secrets = of_env_file(&format!("TOKEN={KEY}"));
    assert_masks(&secrets, &format!("{}… …{} {}", &KEY[..20], &KEY[9..], &KEY[5..25]), "#… …# #");
    assert_masks(
        &secrets,
        &format!("a {}\r\n{}\n{} b", &KEY[..3], &KEY[3..13], &KEY[13..]),
        "a #\r\n#\n# b",
    );
}

#[test]
fn tokens_are_known_by_their_shape() {
    let prefixes =
        ["ghp_", "github_pat_", "sk-ant-api03-", "sk_live_", "xoxb-", "hf_", "glpat-", "npm_"];
    let others = [format!("AKIA{}", KEY[..16].to_uppercase()), format!("eyJ{KEY}.eyJ{KEY}.{KEY}")];
    for token in prefixes.map(|prefix| format!("{prefix}{KEY}")).into_iter().chain(others) {
        assert_masks(&Secrets::default(), &format!("a:{token} \"\\n{token}\""), "a:# \"\\n#\"");
    }
    assert_masks(
        &Secrets::default(),
        &format!("export NEW_TOKEN=\"{KEY}\""),
        "export NEW_TOKEN=\"#\"",
    );
}

#[test]
fn a_private_key_is_masked_however_much_of_it_is_printed() {
    let (begin, end) = ("-----BEGIN RSA PRIVATE KEY-----", "-----END RSA PRIVATE KEY-----");
    for shape in [
        "B\r\nL\r\nL\r\nS\r\nE\r\nafter",
        "{\"key\": \"B\\nL\\nS\\nE\\n\"}",
        "k:1:B\nk:2:L\nk:3:S\nk:4:E",
        "+B\n+L\n+S\n+E",
        "B L L S E",
        "B\nproc-type: 4\n\nL\n[… 2 kb left out …]\nL",
        "cut\nL\nS\nE",
        "middle\nL\nL\n",
    ] {
        let filled = |line: &str, short: &str| {
            let part = |letter| match letter {
                'B' => begin.into(),
                'E' => end.into(),
                'L' => line.into(),
                'S' => short.into(),
                other => String::from(other),
            };
            shape.chars().map(part).collect::<String>()
        };
        assert_masks(&Secrets::default(), &filled(LINE, "ab3="), &filled("#", "#"));
    }
}

#[test]
fn json_keeps_its_structure_and_what_a_provider_has_sealed() {
    let secrets = of_env_file(&format!("TOKEN={KEY}"));
    let body = |text: &str, thinking: &[&str]| {
        let signed = thinking.iter().map(|text| json!({"thinking": text, "signature": KEY}));
        json!({
            "content": Vec::from_iter(signed),
            "reasoning": {"encrypted_content": KEY, "summary": text},
            "input": {"id": text, text: [text]},
            "arguments": json!({"data": format!("\n{text}")}).to_string(),
        })
    };
    let mut value = body(KEY, &["plain", KEY]);
    assert!(JsonMasker::default().mask(&secrets, &mut value));
    assert_eq!(value, body(MASK, &["plain"]));
}

#[test]
fn env_files_are_found_below_and_above_and_as_they_change() {
    let top = tempfile::tempdir().unwrap();
    let write = |path: &str, text: &str| {
        let path = top.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    };
    write(".git/HEAD", "");
    write(".env", "\u{feff}TOKEN=top-1111");
    write("other/prod.env", "TOKEN=beside-2222");
    write("app/a/b/.env.local", "TOKEN=below-3333");
    write("app/shop_backend/.env", "DB_PASSWORD=shop_backend");
    write("app/.env.example", "TOKEN=sample-4444");
    let (mut files, mut secrets) = (EnvFiles::of(&top.path().join("app")), Secrets::default());
    secrets.extend(files.look(Reach::Far));
    assert_masks(
        &secrets,
        "shop_backend/a DB_PASSWORD=shop_backend",
        "shop_backend/a DB_PASSWORD=#",
    );
    write("app/a/b/.env.local", "TOKEN=later-5555");
    secrets.extend(files.look(Reach::Far));
    assert_masks(
        &secrets,
        "top-1111 beside-2222 below-3333 sample-4444 later-5555",
        "# # # sample-4444 #",
    );
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn any_text_keeps_its_lines_and_loses_the_secret(
        text in r#"(-----BEGIN PRIVATE KEY-----|-----END PRIVATE KEY-----|A_TOKEN=|token: |@tcp\(|Bearer |\$\{|[,}\[]|://|ghp_|eyJ|[A-Z0-9]{20}|\\n|[\n\r:@=+"'\\ é中a]){0,40}"#,
        at in 0..200usize,
    ) {
        let secrets = of_env_file(&format!("TOKEN={KEY}\n{text}"));
        let (before, after) = text.split_at(text.floor_char_boundary(at));
        let whole = format!("{before}{KEY}{after}");
        let masked = secrets.masked(&whole);
        prop_assert!(!masked.contains(KEY));
        prop_assert_eq!(masked.matches('\n').count(), whole.matches('\n').count());
    }
}
