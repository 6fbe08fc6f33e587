//! Lists the test files, for machines that have no file system.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn collect(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            collect(&path, files)?;
        } else if path.extension().is_some_and(|extension| extension == "sj") {
            files.push(path);
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=../files");
    let (root, mut files) = (fs::canonicalize("../files")?, Vec::new());
    collect(&root, &mut files)?;
    files.sort();
    let mut list = String::new();
    for path in files {
        list += &format!("({:?}, include_str!({path:?})),\n", path.strip_prefix(&root)?.with_extension(""));
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("files.rs"), format!("&[\n{list}]"))?)
}
