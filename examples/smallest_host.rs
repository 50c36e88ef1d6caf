//! The smallest host: a bundle on standard input, its packet on standard output.
//!
//!     echo 'MAP .' | cargo run --example smallest_host

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let env = forge::standard_environment(&forge::Locations::default())?;
    let bundle = std::io::read_to_string(std::io::stdin())?;
    print!("{}", forge::render_standard(&forge::run_text(bundle, &env, &forge::Options::default())));
    Ok(())
}
