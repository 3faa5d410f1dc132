//! Finds the descriptions of devices of every kind.

pub mod description;
mod prices;

use std::path::{Path, PathBuf};

use self::description::{Description, stem};
pub use self::prices::{HOST, Prices, Rate};
use crate::{fpga, gpu};

const FOLDERS_VARIABLE: &str = "HOTLOOP_DEVICES";

/// A whole message for the user.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct DeviceError(pub String);

#[derive(Clone, Debug)]
pub enum Device {
    Gpu(gpu::Device),
    Fpga(fpga::Device),
}

impl Device {
    /// By the path of its description, or by its name: the user's own first, then those that are built in.
    pub fn named(name: &str) -> Result<Device, DeviceError> {
        Catalogue::from_environment()?.named(name)
    }

    /// The user's own first.
    pub fn all() -> Result<Vec<Device>, DeviceError> {
        let catalogue = Catalogue::from_environment()?;
        catalogue.names().into_iter().map(|name| catalogue.named(name)).collect()
    }

    pub fn name(&self) -> &str {
        match self {
            Device::Gpu(device) => &device.name,
            Device::Fpga(device) => &device.name,
        }
    }

    pub fn gpu(self) -> Result<gpu::Device, DeviceError> {
        match self {
            Device::Gpu(device) => Ok(device),
            Device::Fpga(device) => Err(DeviceError(format!("{} is an FPGA, not a GPU", device.name))),
        }
    }

    pub fn fpga(self) -> Result<fpga::Device, DeviceError> {
        match self {
            Device::Fpga(device) => Ok(device),
            Device::Gpu(device) => Err(DeviceError(format!("{} is a GPU, not an FPGA", device.name))),
        }
    }

    pub(crate) fn parse(path: &Path, text: &str) -> Result<Device, DeviceError> {
        let description = Description { path, text };
        let kind = description.kind()?;
        match kind.get_ref().as_str() {
            "gpu" => gpu::Device::described(&description).map(Device::Gpu),
            "fpga" => fpga::Device::described(&description).map(Device::Fpga),
            _ => Err(description.refuse(&kind, "the kinds of device are \"gpu\" and \"fpga\"")),
        }
    }

    /// Whatever the user's folders hold.
    pub(crate) fn built_in() -> impl Iterator<Item = Device> {
        built_in_texts().flat_map(|(name, text)| Device::parse(Path::new(name), text))
    }
}

fn built_in_texts() -> impl Iterator<Item = (&'static str, &'static str)> {
    gpu::Device::BUILT_IN.into_iter().chain(fpga::Device::BUILT_IN)
}

/// The user's descriptions, with their names.
pub(crate) struct Catalogue(Vec<(String, PathBuf)>);

impl Catalogue {
    fn from_environment() -> Result<Catalogue, DeviceError> {
        let folders = std::env::var_os(FOLDERS_VARIABLE).unwrap_or_default();
        Catalogue::new(std::env::split_paths(&folders).filter(|folder| !folder.as_os_str().is_empty()))
    }

    pub fn new(folders: impl IntoIterator<Item = PathBuf>) -> Result<Catalogue, DeviceError> {
        let mut files = Vec::new();
        for folder in folders {
            let entries = folder.read_dir().map_err(|cause| {
                DeviceError(format!("cannot read the folder {}, of {FOLDERS_VARIABLE}: {cause}", folder.display()))
            })?;
            let paths = entries.flatten().map(|entry| entry.path()).filter(|path| is_toml(path));
            let mut found: Vec<_> = paths.map(|path| (stem(&path), path)).collect();
            found.retain(|(name, _)| !name.starts_with('.'));
            found.sort();
            files.extend(found);
        }
        Ok(Catalogue(files))
    }

    fn names(&self) -> Vec<&str> {
        let mut names: Vec<&str> = Vec::new();
        for name in self.0.iter().map(|(name, _)| name.as_str()).chain(built_in_texts().map(|(name, _)| name)) {
            if !names.iter().any(|known| known.eq_ignore_ascii_case(name)) {
                names.push(name);
            }
        }
        names
    }

    pub fn named(&self, name: &str) -> Result<Device, DeviceError> {
        if name.contains('/') || is_toml(Path::new(name)) {
            return read(Path::new(name));
        }
        if let Some((_, path)) = self.0.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
            return read(path);
        }
        match built_in_texts().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
            Some((known, text)) => Device::parse(Path::new(known), text),
            None => Err(DeviceError(format!(
                "there is no device `{name}`; the known ones are {}\nDescribe another in a .toml file, and give its \
                 path or put it in a folder of {FOLDERS_VARIABLE}.",
                self.names().join(", ")
            ))),
        }
    }
}

fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

fn read(path: &Path) -> Result<Device, DeviceError> {
    Device::parse(path, &text_of(path)?)
}

fn text_of(path: &Path) -> Result<String, DeviceError> {
    std::fs::read_to_string(path).map_err(|cause| DeviceError(format!("cannot read {}: {cause}", path.display())))
}
