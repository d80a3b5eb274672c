//! How far into the user's own network an address leads.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};

use itertools::Itertools;
use reqwest::Url;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};

use crate::{http, os};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Zone {
    Public,
    /// This machine, or a private network.
    Private,
    /// Where a cloud machine gets its credentials.
    LinkLocal,
}

impl Zone {
    /// The zone of `url`, as far as that shows with no name looked up.
    pub fn of(url: &Url) -> Self {
        let host = url.host_str().unwrap_or("").trim_matches(['[', ']']).trim_end_matches('.');
        match host.parse() {
            Ok(address) => Self::of_address(address),
            Err(_) if host == "metadata.google.internal" => Self::LinkLocal,
            Err(_) if http::is_local(url) => Self::Private,
            Err(_) => Self::Public,
        }
    }

    fn of_address(address: IpAddr) -> Self {
        match address.to_canonical() {
            IpAddr::V4(address) => match address.octets() {
                // Alibaba Cloud has its metadata service at the second.
                [169, 254, ..] | [100, 100, 100, 200] => Self::LinkLocal,
                [0 | 127 | 224.., ..] | [100, 64..128, ..] => Self::Private,
                _ if address.is_private() => Self::Private,
                _ => Self::Public,
            },
            IpAddr::V6(address) => match address.segments() {
                // AWS has its metadata service at the second.
                [0xfe80..0xfec0, ..] | [0xfd00, 0xec2, ..] => Self::LinkLocal,
                // NAT64 leads to the IPv4 address at the end.
                [0x64, 0xff9b, ..] => {
                    Self::of_address(Ipv4Addr::from_bits(address.to_bits() as u32).into())
                }
                [0x2000..0x4000, ..] => Self::Public,
                _ => Self::Private,
            },
        }
    }
}

/// Looks names up for one request, and fails if that of its host leads beyond the permitted zone.
/// The client connects to the very addresses that were judged, so a second answer cannot lead elsewhere.
pub(super) struct Resolver {
    host: String,
    permitted: Zone,
    /// The outermost and the innermost zone that the host has an address in.
    found: Arc<Mutex<(Zone, Zone)>>,
}

impl Resolver {
    pub fn new(url: &Url, permitted: Zone) -> Self {
        Self {
            host: url.host_str().unwrap_or("").into(),
            permitted,
            found: Arc::new((Zone::of(url), Zone::of(url)).into()),
        }
    }

    /// The zone of the host, as far as that is known. Behind a proxy its name is never looked up here.
    pub fn zone(&self) -> Zone {
        os::lock(&self.found).1
    }

    /// The zone furthest out that the host may have answered from.
    pub fn outermost(&self) -> Zone {
        os::lock(&self.found).0
    }
}

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        let (is_host, permitted, found) =
            (name.as_str() == self.host, self.permitted, Arc::clone(&self.found));
        Box::pin(async move {
            let addresses: Vec<SocketAddr> =
                tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            let zones = addresses.iter().map(|address| Zone::of_address(address.ip()));
            if let Some((outermost, zone)) = zones.minmax().into_option().filter(|_| is_host) {
                *os::lock(&found) = (outermost, zone);
                if zone > permitted {
                    return Err("the name leads to an address that has not been approved".into());
                }
            }
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_judged_however_it_is_written() {
        for (zone, hosts) in [
            (
                Zone::LinkLocal,
                "169.254.1.1 0xa9fe0101 2851995905 [::ffff:169.254.1.1] [fe80::1] [64:ff9b::a9fe:101]",
            ),
            (
                Zone::Private,
                "localhost a.localhost 127.1 0 10.0.0.1 172.20.0.1 192.168.0.1 100.64.0.1 [::1] [fd12::1]",
            ),
            (Zone::Public, "a.test 192.0.2.1 172.32.0.1 [2001:db8::1]"),
        ] {
            for host in hosts.split(' ') {
                assert_eq!(Zone::of(&format!("http://{host}/").parse().unwrap()), zone, "{host}");
            }
        }
    }

    #[tokio::test]
    async fn a_name_that_leads_beyond_the_permitted_zone_gives_no_address() {
        for (permitted, is_given) in [(Zone::Public, false), (Zone::Private, true)] {
            let resolver = Resolver {
                host: "localhost".into(),
                permitted,
                found: Arc::new((Zone::Public, Zone::Public).into()),
            };
            assert_eq!(resolver.resolve("localhost".parse().unwrap()).await.is_ok(), is_given);
            assert_eq!(resolver.zone(), Zone::Private);
        }
    }
}
