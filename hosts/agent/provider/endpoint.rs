//! From what the user named to an address, a model and a key. Nothing is guessed or contacted here.

use serde::{Deserialize, Serialize};
use ureq::http::Uri;

use super::presets::{self, CUSTOM, PRESETS, Preset};

/// A model as the flags, the settings or the project's memory name it. It holds no key.
#[derive(Clone, Debug, Default, Deserialize, Serialize, PartialEq, Eq)]
#[serde(default, deny_unknown_fields)]
pub struct ModelChoice {
    pub provider: Option<String>,
    pub model: Option<String>,
    pub base_url: Option<String>,
}

impl ModelChoice {
    /// Fills gaps from `other`, but never joins one service's key to another's address.
    pub fn or(self, other: Self) -> Self {
        let names_a_service = self.provider.is_some() || self.base_url.is_some();
        let same_address = self.base_url.is_none() || self.base_url == other.base_url;
        if !names_a_service || (self.provider == other.provider && same_address) {
            return Self { model: self.model.or(other.model), ..other };
        }
        self
    }
}

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error(
        "no model is set up. Name one, and Forge remembers it for this project:\n\n  \
         forge agent --provider NAME --model MODEL \"task\"\n  \
         forge agent --base-url http://HOST:PORT/v1 \"task\"\n\nProviders, and where their keys come from:\n{}",
        provider_table()
    )]
    Nothing,
    #[error("there is no provider {0:?}. These are known:\n{table}", table = provider_table())]
    UnknownProvider(String),
    #[error("{0} has no fixed address: add --base-url http://127.0.0.1:PORT/v1")]
    NeedsAddress(&'static str),
    #[error("name one of {0}'s models with --model")]
    NeedsModel(&'static str),
    #[error("{provider} needs a key: set {variable}")]
    NeedsKey { provider: &'static str, variable: String },
    #[error("{0} holds characters that a key cannot have")]
    BadKey(&'static str),
    #[error("the base URL must look like https://HOST/PATH, with no password or query; a key goes in FORGE_API_KEY")]
    BadAddress,
}

fn provider_table() -> String {
    let row = |preset: &Preset| {
        let source = if preset.hosted { preset.key_variables.join(" or ") } else { "(local)".into() };
        format!("  {:<11} {source}", preset.name)
    };
    PRESETS.iter().map(row).collect::<Vec<_>>().join("\n")
}

/// Not `Debug`, because it holds the key.
#[derive(Clone)]
pub struct Endpoint {
    pub preset: &'static Preset,
    pub base_url: String,
    pub model: String,
    pub(super) key: Option<String>,
}

impl Endpoint {
    pub fn resolve(choice: &ModelChoice, variable: impl Fn(&str) -> Option<String>) -> Result<Self, SetupError> {
        let preset = match (&choice.provider, &choice.base_url) {
            (Some(name), _) => presets::find(name).ok_or_else(|| SetupError::UnknownProvider(name.clone()))?,
            (None, Some(_)) => &CUSTOM,
            (None, None) => return Err(SetupError::Nothing),
        };
        let base_url = choice.base_url.as_deref().or(preset.base_url).ok_or(SetupError::NeedsAddress(preset.name))?;
        check_address(base_url)?;
        let model = match &choice.model {
            Some(model) => model.clone(),
            // A server that holds one model answers to any name.
            None if preset.base_url.is_none() => "default".into(),
            None => return Err(SetupError::NeedsModel(preset.name)),
        };
        let key_in = |name: &'static str| Some((name, variable(name)?.trim().to_owned()));
        let key = match preset.key_variables.iter().filter_map(|name| key_in(name)).find(|(_, key)| !key.is_empty()) {
            Some((name, key)) if !key.bytes().all(|byte| byte.is_ascii_graphic()) => {
                return Err(SetupError::BadKey(name));
            }
            None if preset.hosted && choice.base_url.is_none() => {
                return Err(SetupError::NeedsKey {
                    provider: preset.name,
                    variable: preset.key_variables.join(" or "),
                });
            }
            found => found.map(|(_, key)| key),
        };
        Ok(Self { preset, base_url: base_url.trim_end_matches('/').to_owned(), model, key })
    }

    pub fn label(&self) -> String {
        format!("{}/{}", self.preset.name, self.model)
    }
}

fn check_address(base_url: &str) -> Result<(), SetupError> {
    let uri: Uri = base_url.parse().map_err(|_| SetupError::BadAddress)?;
    let authority = uri.authority().ok_or(SetupError::BadAddress)?;
    if !matches!(uri.scheme_str(), Some("http" | "https")) || authority.as_str().contains('@') || uri.query().is_some()
    {
        return Err(SetupError::BadAddress);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choice(provider: &str, model: &str, base_url: &str) -> ModelChoice {
        let given = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        ModelChoice { provider: given(provider), model: given(model), base_url: given(base_url) }
    }

    #[test]
    fn every_preset_resolves_with_its_own_key() {
        for preset in PRESETS {
            let address = if preset.base_url.is_some() { "" } else { "http://127.0.0.1:1/v1" };
            let endpoint = Endpoint::resolve(&choice(preset.name, "m", address), |name| Some(name.into())).unwrap();
            assert_eq!(endpoint.key.as_deref(), Some(preset.key_variables[0]));
            assert_eq!(
                forge_ops::http::is_this_machine(&endpoint.base_url.parse().unwrap()),
                !preset.hosted,
                "{}",
                preset.name
            );
        }
    }

    #[test]
    fn a_remembered_provider_never_lends_its_key_to_a_new_address() {
        let remembered = choice("openai", "big", "");
        let address = choice("", "", "http://127.0.0.1:1/v1");
        assert_eq!(address.clone().or(remembered.clone()), address);
        assert_eq!(choice("", "small", "").or(remembered.clone()), choice("openai", "small", ""));
        assert_eq!(choice("openai", "", "").or(remembered.clone()), remembered);
        assert_eq!(choice("groq", "", "").or(address), choice("groq", "", ""));
    }

    #[test]
    fn an_address_that_could_carry_a_secret_is_refused() {
        for address in ["http://me:pw@127.0.0.1/v1", "http://127.0.0.1/v1?key=k", "127.0.0.1:80", "ftp://127.0.0.1"] {
            assert!(matches!(Endpoint::resolve(&choice("", "", address), |_| None), Err(SetupError::BadAddress)));
        }
    }
}
