//! What counts as a secret, as data. Most lists are words with spaces between them.

/// How a secret file is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SecretFile {
    /// Names with values, as in env, INI, JSON, YAML or TOML files. The names are shown.
    Settings,
    /// Logins, one to a line or in `.netrc`'s form.
    Logins,
    Key,
    /// A file in `.git`.
    Git,
}

/// File names, in lower case. `*` stands for any text, and `folder/name` needs that folder directly above, and
/// `/name` the root.
pub(super) const SECRET_FILES: &[(SecretFile, &str)] = &[
    (SecretFile::Settings, ".env .env.* .env-* .env_* *.env .envrc .envrc.* .flaskenv .dev.vars .dev.vars.*"),
    (
        SecretFile::Settings,
        "env.list env.local env.development env.staging env.production .secrets .secrets.* *.secrets",
    ),
    (SecretFile::Settings, "secrets.json secrets.yaml secrets.yml secrets.toml secrets.ini secrets.properties"),
    (SecretFile::Settings, "credentials credentials.json credentials.yaml credentials.yml credentials.toml"),
    (SecretFile::Settings, ".credentials .credentials.json credentials.ini *_credentials.json *-credentials.json"),
    (SecretFile::Settings, "client_secret*.json service-account*.json service_account*.json serviceaccountkey.json"),
    (SecretFile::Settings, "*.tfvars *.tfvars.json *.tfstate .terraformrc credentials.tfrc.json"),
    (SecretFile::Settings, ".npmrc .pypirc .composer/auth.json .bundle/config .sentryclirc key.properties"),
    (SecretFile::Settings, "keystore.properties local.settings.json .my.cnf .s3cfg .boto .databrickscfg rclone.conf"),
    (SecretFile::Settings, ".docker/config.json .dockercfg .dockerconfigjson .kube/config kubeconfig *.kubeconfig"),
    (SecretFile::Settings, "gh/hosts.yml .renviron .yarnrc.yml /auth.json /token.json secret.yaml secret.yml"),
    (SecretFile::Logins, ".netrc _netrc .git-credentials .pgpass pgpass.conf .htpasswd"),
    (SecretFile::Key, "*.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore .vault-token .vault_pass .vault-password"),
];

/// The keys that ssh-keygen makes start so, and have no extension but `.pem`.
pub(super) const SSH_KEYS: [&str; 4] = ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];

/// Files that are not secret by name, but are looked into for a private key.
pub(super) const LIKELY_KEYS: &str = "*.pem *.asc *_rsa *_ed25519 *_ecdsa *key deploy";

/// What a backup's name has after the original's.
pub(super) const BACKUP_ENDINGS: [&str; 6] = ["~", ".bak", ".backup", ".old", ".orig", ".save"];

/// What a file manager puts in the name of a copy, beside numbers.
pub(super) const COPY_WORDS: &str = "another backup copia copie copy kopie old";

/// `secrets.prod.yaml` is `secrets.yaml` for one of these.
pub(super) const STAGE_WORDS: &str = "prod production live stage staging qa uat test dev development local";

/// A name with one of these words in it is a pattern to copy, and no secret file.
pub(super) const EXAMPLE_WORDS: &str = "example examples sample samples template tmpl tpl dist schema j2 md";

/// A variable is named like a secret if a word of its name ends in one of these,
pub(super) const SECRET_ENDINGS: &str = "KEY TOKEN SECRET PASSWORD PASSWD PASSPHRASE PASSCODE CREDENTIAL";
/// or is one of these,
pub(super) const SECRET_WORDS: &str = "PASS PWD PW PIN";
/// or if its last word is one of these,
pub(super) const SECRET_LAST_WORDS: &str = "AUTH SK PSK PAT SALT SIG SIGNATURE CODE EXTRAHEADER";
/// unless its last word says that it only tells about one.
pub(super) const DESCRIBING_WORDS: &str = "URL URI ENDPOINT HOST PORT PATH FILE DIR NAME USER USERNAME PREFIX HEADER \
    TYPE ALGORITHM PROVIDER BACKEND LENGTH SIZE LIMIT ROUNDS TTL EXPIRY EXPIRES EXPIRATION LIFETIME TIMEOUT IN SECONDS \
    MINUTES HOURS DAYS ENABLED REQUIRED HASHER MODEL ENCODER SCHEME MODE FORMAT METHOD POLICY STORAGE DRIVER CLASS \
    VERSION REGION ISSUER AUDIENCE SCOPE SCOPES FIELD BUCKET TABLE";

/// A value that is made of nothing but these words and short numbers is a stand-in, such as `change-me`.
pub(super) const STOCK_WORDS: &str = "a access admin api app cat change changed client db default dev development django \
    dummy example here in insecure is it jwt key keyboard local me my not password pass placeholder please postgres prod \
    production replace root secret so test testing the this to token user you your";

/// What examples put in a password's place in a URL.
pub(super) const PASSWORD_NAMES: &str = "pass passwd password pw pwd secret token";

/// Tokens that start with one of `prefixes`, and go on with letters, digits and `marks` for `shortest` or more.
pub(super) struct TokenShape {
    pub prefixes: &'static str,
    pub marks: &'static str,
    pub shortest: usize,
}

const fn shape(prefixes: &'static str, marks: &'static str, shortest: usize) -> TokenShape {
    TokenShape { prefixes, marks, shortest }
}

pub(super) const TOKEN_SHAPES: &[TokenShape] = &[
    shape("ghp_ gho_ ghu_ ghs_ ghr_", "", 30),             // GitHub
    shape("github_pat_", "_", 30),                         // GitHub
    shape("glpat- gldt- glrt- glptt-", "_-", 20),          // GitLab
    shape("sk-", "_-", 20),                                // OpenAI, Anthropic, OpenRouter, DeepSeek
    shape("gsk_ xai- pplx- hf_ r8_", "", 30),              // Groq, xAI, Perplexity, Hugging Face, Replicate
    shape("sk_live_ sk_test_ rk_live_ rk_test_", "", 16),  // Stripe
    shape("whsec_", "+/=", 24),                            // Stripe and Svix webhooks
    shape("AKIA ASIA", "", 16),                            // AWS
    shape("AIza GOCSPX- ya29.", "_-", 24),                 // Google
    shape("xoxb- xoxp- xoxa- xoxr- xoxs- xapp-", "-", 20), // Slack
    shape("hooks.slack.com/services/", "/", 30),           // Slack
    shape("/api/webhooks/", "/_-", 30),                    // Discord
    shape("api.telegram.org/bot", ":_-", 30),              // Telegram
    shape("npm_", "", 30),                                 // npm
    shape("pypi-", "_-", 50),                              // PyPI
    shape("SG.", "._-", 50),                               // SendGrid
    shape("dckr_pat_ hvs. sb_secret_", "_-", 24),          // Docker, Vault, Supabase
    shape("dop_v1_ shpat_ shpss_ sbp_ lin_api_", "", 30),  // DigitalOcean, Shopify, Supabase, Linear
    shape("sntrys_ sntryu_", "_+/=", 40),                  // Sentry
    shape("AGE-SECRET-KEY-", "", 50),                      // age
];

pub(super) fn words(list: &'static str) -> impl Iterator<Item = &'static str> + Clone {
    list.split_ascii_whitespace()
}

pub(super) fn lists(list: &'static str, word: &str) -> bool {
    words(list).any(|listed| listed.eq_ignore_ascii_case(word))
}
