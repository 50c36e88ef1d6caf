//! What the user asks of each request: how hard to think, and fields of their own.

use std::collections::BTreeMap;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::usage::Prices;

/// Not every model takes every level. The service says so when one does not.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq, ValueEnum)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    None,
    Minimal,
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

/// Fields of a request's JSON body.
pub type Fields = Map<String, Value>;

/// What the settings say about one model.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ModelSettings {
    /// More fields for the requests to this model.
    request: Fields,
    prices: Option<Prices>,
}

#[derive(Clone, Debug)]
pub struct Tuning {
    pub effort: Option<Effort>,
    pub output_cap: Option<u64>,
    /// For every model.
    pub fields: Fields,
    /// By the model's name.
    pub models: BTreeMap<String, ModelSettings>,
}

impl Tuning {
    pub(super) fn add_fields(&self, model: &str, body: &mut Value) {
        merge(body, &self.fields);
        if let Some(own) = self.models.get(model) {
            merge(body, &own.request);
        }
    }

    pub(super) fn prices(&self, model: &str) -> Option<Prices> {
        self.models.get(model)?.prices
    }
}

/// Objects are merged, and `null` takes a field away.
fn merge(body: &mut Value, fields: &Fields) {
    let Value::Object(body) = body else { return };
    for (name, value) in fields {
        match (body.get_mut(name), value) {
            (_, Value::Null) => _ = body.shift_remove(name),
            (Some(inner @ Value::Object(_)), Value::Object(more)) => merge(inner, more),
            _ => _ = body.insert(name.clone(), value.clone()),
        }
    }
}
