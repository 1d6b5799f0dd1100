use super::Desk;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

#[test]
fn a_campaign_is_the_same_for_any_number_of_jobs() {
    let desk = Desk::new();
    let campaign = |jobs: u32| {
        let matrix = "--target gfx700 --isel gisel --opt 2";
        let ran = desk.wavesmith(&format!(
            "fuzz --seed 7 --kernels 130 --no-feedback --no-reduce --jobs {jobs} --out {jobs} --json {matrix}"
        ));
        let kernels: Vec<String> =
            ran.column("findings", "path").iter().map(|path| desk.read(&format!("{path}/kernel.ll"))).collect();
        (ran.json()["configurations"].clone(), ran.column("findings", "id"), ran.column("findings", "hits"), kernels)
    };
    let alone = campaign(1);
    let count = |name: &str| alone.0[0]["counts"][name].as_u64().unwrap();
    assert_eq!(count("compiles") + count("unsuited"), 130);
    assert_eq!(alone, campaign(3));
}

#[test]
fn gen_writes_kernels_that_check_can_judge() {
    let desk = Desk::new();
    assert_eq!(desk.wavesmith("gen --seed 3 --kernels 4 --out kernels").status, 0);
    let ran = desk.wavesmith("check kernels --target gfx900 --isel sdag --json");
    assert_eq!(ran.column("results", "file")[3], "kernels/3-000003.ll");
    assert!(ran.column("results", "verdict").iter().all(|verdict| verdict != "inconclusive"), "{}", ran.stdout);
}

#[test]
fn a_campaign_that_compared_nothing_is_not_green() {
    let ran = Desk::new().wavesmith("fuzz --time 0s");
    assert!(ran.status == 3 && ran.stderr.contains("nothing was compared"), "{}", ran.stderr);
}

#[test]
#[ignore = "needs llc-22"]
fn the_steady_counter_crash_is_reported_once_and_steered_round() {
    let desk = Desk::new();
    let campaign = "fuzz --llvm 22 --seed 1 --kernels 96 --jobs 1 --target gfx700 --isel gisel --opt 2 --json";
    let ran = desk.wavesmith(campaign);
    let titles = ran.column("findings", "title");
    let crashes: Vec<usize> =
        (0..titles.len()).filter(|&index| titles[index].contains("G_READSTEADYCOUNTER")).collect();
    assert_eq!((ran.status, crashes.len()), (1, 1), "{titles:?}");
    let id = &ran.column("findings", "id")[crashes[0]];
    assert!(ran.column("avoided", "id").contains(id));
    let counts = &ran.json()["configurations"][0]["counts"];
    assert!(counts["steered"].as_u64() > Some(0) && counts["compared"].as_u64() > Some(40), "{counts}");

    for (path, verdict) in ran.column("findings", "path").iter().zip(ran.column("findings", "verdict")) {
        assert_eq!(desk.wavesmith(&format!("check {path} --llvm 22 --json")).column("results", "verdict"), [verdict]);
    }
    // What an earlier campaign learned must not turn the next one green.
    assert!(desk.wavesmith(&campaign.replace("96", "32")).column("findings", "id").contains(id));
}

#[test]
fn seeds_join_a_corpus_that_is_mutated_resumed_and_minimized() {
    let desk = Desk::new();
    let corpus = |arguments: &str| {
        let matrix = "--target gfx900 --isel sdag --opt 2 --no-variants";
        desk.wavesmith(&format!("fuzz --seed 1 --jobs 1 --no-reduce --json {matrix} {arguments}")).json()["corpus"]
            .clone()
    };
    let first = corpus(&format!("--kernels 24 --corpus {}/corpus", env!("CARGO_MANIFEST_DIR")));
    assert!(first["replayed"] == 5 && first["skipped_files"] == 0 && first["added"].as_u64() > Some(5), "{first}");

    let files = desk.path().join("artifacts/corpus").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let kernel = files.into_iter().find(|file| file.extension().unwrap() == "ll").unwrap();
    std::fs::copy(kernel, desk.path().join("artifacts/corpus/twin.ll")).unwrap();
    let minimized = corpus("--kernels 32 --minimize-corpus");
    assert!(
        minimized["removed"].as_u64() > Some(0) && minimized["replayed"].as_u64() > first["size"].as_u64(),
        "{minimized}"
    );

    let resumed = corpus("--kernels 16");
    assert!(resumed["replayed"] == 0 && resumed["mutants"].as_u64() > Some(0), "{resumed}");
}

#[test]
fn a_signal_ends_a_campaign_with_its_summary() {
    let desk = Desk::new();
    let mut command = desk.command("fuzz --time 1h --jobs 1 --json");
    let mut campaign = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(campaign.stderr.take().unwrap()).lines();
    assert!(progress.next().unwrap().unwrap().starts_with("testing LLVM"));
    assert_eq!(desk.shell(&format!("kill -TERM {}", campaign.id())).status, 0);
    let output = campaign.wait_with_output().unwrap();
    let summary: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(matches!(output.status.code(), Some(1 | 3)), "{summary}");
    for finding in summary["findings"].as_array().unwrap() {
        assert!(desk.read(&format!("{}/kernel.ll", finding["path"].as_str().unwrap())).contains("; RUN: "));
    }
}
