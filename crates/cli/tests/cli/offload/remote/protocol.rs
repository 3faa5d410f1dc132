//! Bytes that no client or server of hotloop's would send.

use std::io::Write;
use std::net::{Shutdown, TcpListener, TcpStream};

use super::*;

const OPEN: u32 = 1;
const ALLOCATE: u32 = 2;
const FREE: u32 = 3;
const WRITE: u32 = 4;
const READ: u32 = 5;
const START: u32 = 6;
const FINISH: u32 = 7;
const CLOSE: u32 = 9;
const DONE: u32 = 101;
const FAILED: u32 = 102;
const DATA: u32 = 105;

const BASE: u64 = 1 << 45;
/// Each is a block of 16 bytes.
const NUMBERS: u64 = BASE + 4096;
const STEP: u64 = BASE + 8192;

type Bytes = Vec<u8>;

fn frame(kind: u32, fields: &[&[u8]]) -> Bytes {
    [&kind.to_le_bytes(), &(fields.concat().len() as u32).to_le_bytes(), &fields.concat()[..]].concat()
}

fn narrow(number: u32) -> Bytes {
    number.to_le_bytes().into()
}

fn wide(numbers: &[u64]) -> Bytes {
    numbers.iter().flat_map(|it| it.to_le_bytes()).collect()
}

fn number(size: u32) -> Bytes {
    [narrow(0), narrow(size), (0..size).map(|at| if at == 0 { 4 } else { 0 }).collect()].concat()
}

fn pointer(address: u64, block: u64) -> Bytes {
    [narrow(1), wide(&[address, block])].concat()
}

/// Speaks for the program that a server has loaded.
struct RawClient<'s> {
    server: &'s Server<'s>,
    identity: u64,
    /// That of the region in `add`.
    key: String,
}

impl RawClient<'_> {
    fn of<'s>(server: &'s Server) -> RawClient<'s> {
        let said = server.folder.start("HOTLOOP_WORKER=identify ./program").result();
        let identity = u64::from_str_radix(said.split_whitespace().last().unwrap(), 16).unwrap();
        let program = std::fs::read(server.folder.0.path().join("program")).unwrap();
        let mut texts = program.split(|&byte| byte == 0).filter_map(|it| str::from_utf8(it).ok());
        RawClient { server, identity, key: texts.find(|it| it.starts_with("add_line")).unwrap().into() }
    }

    fn greeting(&self, version: u32) -> Bytes {
        let token = format!("{:\0<256}", self.server.token);
        [&b"hotloop\0"[..], &narrow(version), &wide(&[self.identity]), token.as_bytes()].concat()
    }

    fn open(&self, base: u64) -> Bytes {
        frame(OPEN, &[&wide(&[self.identity, base]), &narrow(0)])
    }

    fn start(&self, arguments: &[Bytes], variables: &[u64]) -> Bytes {
        let counts = [arguments.len(), variables.len()].map(|it| narrow(it as u32));
        frame(START, &[self.key.as_bytes(), b"\0\0", &counts[0], &arguments.concat(), &counts[1], &wide(variables)])
    }

    fn sound_requests(&self) -> Vec<Bytes> {
        vec![
            self.open(BASE),
            frame(ALLOCATE, &[&wide(&[NUMBERS, 16])]),
            frame(ALLOCATE, &[&wide(&[STEP, 16])]),
            frame(WRITE, &[&wide(&[STEP]), &narrow(7)]),
            self.start(&[number(4), pointer(NUMBERS, NUMBERS)], &[STEP]),
            frame(READ, &[&wide(&[NUMBERS, 16])]),
            frame(FREE, &[&wide(&[NUMBERS])]),
            frame(CLOSE, &[]),
        ]
    }

    fn answers(&self, bytes: &[u8]) -> Vec<(u32, Bytes)> {
        let (mut stream, mut received) = (TcpStream::connect(&self.server.address).unwrap(), Vec::new());
        stream.write_all(bytes).and_then(|()| stream.shutdown(Shutdown::Write)).unwrap();
        stream.read_to_end(&mut received).unwrap();
        let (mut rest, mut frames) = (&received[..], Vec::new());
        while !rest.is_empty() {
            let [kind, size] = [0, 4].map(|at| u32::from_le_bytes(rest[at..at + 4].try_into().unwrap()));
            frames.push((kind, rest[8..8 + size as usize].to_vec()));
            rest = &rest[8 + size as usize..];
        }
        frames
    }

    fn failure(&self, bytes: &[u8]) -> String {
        let last = self.answers(bytes).pop().filter(|(kind, _)| *kind == FAILED);
        last.map(|(_, text)| String::from_utf8(text).unwrap()).unwrap_or_default()
    }
}

#[test]
fn each_bad_request_is_refused() {
    let folder = Folder::built(SERVED, "");
    let server = folder.serve("program");
    let raw = RawClient::of(&server);
    let (greeting, sound) = (raw.greeting(1), raw.sound_requests());
    assert!(raw.answers(&[greeting.clone(), sound.concat()].concat()).contains(&(DATA, narrow(7).repeat(4))));
    let array = || pointer(NUMBERS, NUMBERS);
    for (request, why) in [
        (raw.open(BASE), "open already"),
        (frame(0, &[]), "no known kind"),
        (frame(READ, &[&wide(&[NUMBERS])]), "its length"),
        (frame(READ, &[&wide(&[NUMBERS, 1, 1])]), "its length"),
        ([narrow(WRITE), narrow(u32::MAX)].concat(), "too long"),
        (frame(ALLOCATE, &[&wide(&[NUMBERS + 32, 8])]), "free memory"),
        (frame(ALLOCATE, &[&wide(&[BASE - 4096, 8])]), "free memory"),
        (frame(ALLOCATE, &[&wide(&[STEP + 4096, 1 << 50])]), "free memory"),
        (frame(ALLOCATE, &[&wide(&[STEP + 4096, u64::MAX])]), "free memory"),
        (frame(FREE, &[&wide(&[NUMBERS + 1])]), "no block"),
        (frame(WRITE, &[&wide(&[NUMBERS + 9, 0])]), "not within one block"),
        (frame(WRITE, &[&wide(&[NUMBERS - 1, 0])]), "not within one block"),
        (frame(READ, &[&wide(&[NUMBERS, 17])]), "not within one block"),
        (frame(READ, &[&wide(&[NUMBERS + 8, u64::MAX])]), "not within one block"),
        ([sound[6].clone(), sound[5].clone()].concat(), "not within one block"),
        (frame(START, &[b"other\0\0"]), "no such region"),
        (raw.start(&[array()], &[STEP]), "number of arguments"),
        (raw.start(&[number(4), number(8)], &[STEP]), "wrong kind"),
        (raw.start(&[[narrow(2), wide(&[8, 0])].concat(), array()], &[STEP]), "wrong kind"),
        (raw.start(&[number(17), array()], &[STEP]), "a size that none has"),
        (raw.start(&[number(4), pointer(NUMBERS, BASE)], &[STEP]), "block does not exist"),
        (raw.start(&[number(4), pointer(NUMBERS + 4, NUMBERS)], &[STEP]), "unmapped data"),
        (raw.start(&[number(4), array()], &[STEP, STEP]), "fewer variables"),
        (raw.start(&[number(4), array()], &[STEP + 13]), "a variable is in no block"),
        (frame(FINISH, &[&narrow(0)]), "its ticket"),
        (frame(FINISH, &[&narrow(1)]), "its ticket"),
    ] {
        assert_mentions(&raw.failure(&[greeting.clone(), sound[..3].concat(), request].concat()), &[why]);
    }
    for (bytes, why) in [
        ([greeting.clone(), sound[1].clone()].concat(), "not open"),
        ([greeting.clone(), raw.open(BASE + 1)].concat(), "its base"),
        ([greeting.clone(), raw.open(u64::MAX << 16)].concat(), "not free here"),
        (raw.greeting(2), "the client has version 2 of the protocol, and the server has version 1"),
        (greeting[..100].to_vec(), "cut short"),
        (b"good morning".to_vec(), "does not speak"),
    ] {
        assert_mentions(&raw.failure(&bytes), &[why]);
    }
    assert!(!folder.read("log").contains("SIG"), "{}", folder.read("log"));
}

#[test]
fn random_requests_crash_no_worker() {
    let seeds = hotloop_random::seeds(0..300);
    let folder = Folder::built(SERVED, "");
    let server = folder.serve("program");
    let raw = RawClient::of(&server);
    assert_eq!(raw.failure(&[raw.greeting(1), raw.sound_requests().concat()].concat()), "");
    let mut refusals = 0;
    for seed in seeds.clone() {
        let (mut random, mut requests) = (fastrand::Rng::with_seed(seed), raw.sound_requests());
        for _ in 0..random.usize(1..4) {
            let [one, other] = [(); 2].map(|()| random.usize(1..requests.len()));
            let at = random.usize(..requests[one].len());
            match random.u8(..6) {
                0 => requests.swap(one, other),
                1 => requests.insert(one, requests[other].clone()),
                2 => requests[one] = frame(random.u32(..11), &[&Vec::from_iter((0..at).map(|_| random.u8(..)))]),
                3 => requests[one][at..].iter_mut().take(8).for_each(|byte| *byte = 255),
                _ => requests[one][at] ^= 1 << random.u8(..8),
            }
        }
        let why = raw.failure(&[raw.greeting(1), requests.concat()].concat());
        assert!(why.is_empty() || why.contains("refuses") || why.contains("unmapped data"), "seed {seed}: {why}");
        refusals += usize::from(!why.is_empty());
    }
    assert!(refusals > seeds.count() / 2, "{refusals}");
    assert!(!folder.read("log").contains("SIG"), "{}", folder.read("log"));
    assert_eq!(server.client("./program").result(), USUAL_OUTPUT);
}

#[test]
fn silent_connections_are_few_and_brief() {
    let folder = Folder::built(SERVED, "");
    let server = folder.serve("program");
    let silent = Vec::from_iter((0..65).map(|_| TcpStream::connect(&server.address).unwrap()));
    for (at, mut stream) in silent.into_iter().enumerate().rev() {
        let mut answer = Vec::new();
        stream.read_to_end(&mut answer).unwrap();
        assert_mentions(&String::from_utf8_lossy(&answer), &[if at < 64 { "late" } else { "too many connections" }]);
    }
    assert_eq!(server.client("./program").result(), USUAL_OUTPUT);
}

/// Runs the program as the client of a server that says `answers`, whatever it is asked.
fn answered(folder: &Folder, answers: &[u8]) -> Ran {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let line = format!("HOTLOOP_TOKEN=x HOTLOOP_DEVICE=remote:{} ./program", listener.local_addr().unwrap());
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut stream = listener.accept().unwrap().0;
            // A client may hang up before it has heard everything.
            _ = stream.write_all(answers).and_then(|()| stream.shutdown(Shutdown::Write));
            _ = stream.read_to_end(&mut Vec::new());
        });
        folder.start(&line)
    })
}

/// What a real server says to the program.
fn sound_answers(folder: &Folder) -> Bytes {
    let (server, relay) = (folder.serve("program"), TcpListener::bind("127.0.0.1:0").unwrap());
    let (line, address) = (format!("HOTLOOP_DEVICE=remote:{} ./program", relay.local_addr().unwrap()), &server.address);
    std::thread::scope(|scope| {
        let heard = scope.spawn(|| {
            let (client, far) = (relay.accept().unwrap().0, TcpStream::connect(address).unwrap());
            let (mut heard, mut chunk) = (Vec::new(), [0; 4096]);
            std::thread::scope(|scope| {
                scope.spawn(|| std::io::copy(&mut &client, &mut &far).and_then(|_| far.shutdown(Shutdown::Write)));
                while let Ok(count @ 1..) = (&far).read(&mut chunk) {
                    heard.extend(&chunk[..count]);
                    _ = (&client).write_all(&chunk[..count]);
                }
            });
            heard
        });
        assert_eq!(server.client(&line).result(), USUAL_OUTPUT);
        heard.join().unwrap()
    })
}

#[test]
fn damaged_answers_crash_no_client() {
    let folder = Folder::built(SERVED, "");
    hotloop_random::fuzz(0..100, &[sound_answers(&folder)], |answers| {
        let ran = answered(&folder, answers);
        assert!(
            ran.status == Some(0) || ran.status == Some(70) && !ran.stderr.is_empty(),
            "{:?} {}",
            ran.status,
            ran.stderr
        );
        ran.status == Some(0)
    });
}

#[test]
fn a_client_stops_at_a_bad_answer() {
    let folder = Folder::built(SERVED, "");
    let opened = [frame(DONE, &[]), frame(DONE, &[&wide(&[1 << 30, 1 << 20, 64])])].concat();
    let launched = [opened.clone(), frame(DONE, &[&[0; 12]]).repeat(3)].concat();
    for (answers, why) in [
        (b"220 another service\r\n".to_vec(), "not in hotloop's protocol"),
        (frame(FAILED, &[b"a reason"]), "can't be opened: a reason"),
        ([opened.clone(), frame(FAILED, &[])].concat(), "the region failed on `remote`: the server gives no reason"),
        (opened, "was lost"),
        (
            [frame(DONE, &[]), frame(DONE, &[&wide(&[1 << 30, 1 << 20, u64::MAX - 99])])].concat(),
            "asks for an alignment",
        ),
        ([launched.clone(), frame(DATA, &[&[0; 17]])].concat(), "not in hotloop's protocol"),
        ([launched, frame(DATA, &[&[0; 15]]), frame(DONE, &[])].concat(), "not in hotloop's protocol"),
    ] {
        assert_stops(answered(&folder, &answers), &[why]);
    }
}
