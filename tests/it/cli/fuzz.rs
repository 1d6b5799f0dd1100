use super::Desk;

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
    let campaign = "fuzz --llvm 22 --seed 1 --kernels 320 --jobs 1 --target gfx700 --isel gisel --opt 2 --json";
    let ran = desk.wavesmith(campaign);
    let titles = ran.column("findings", "title");
    let crashes: Vec<usize> =
        (0..titles.len()).filter(|&index| titles[index].contains("G_READSTEADYCOUNTER")).collect();
    assert_eq!((ran.status, crashes.len()), (1, 1), "{titles:?}");
    let id = &ran.column("findings", "id")[crashes[0]];
    assert!(ran.column("avoided", "id").contains(id));
    assert!(ran.json()["compared"].as_u64().unwrap() > 270, "{}", ran.stdout);

    for (path, verdict) in ran.column("findings", "path").iter().zip(ran.column("findings", "verdict")) {
        assert_eq!(desk.wavesmith(&format!("check {path} --llvm 22 --json")).column("results", "verdict"), [verdict]);
    }
    // What an earlier campaign learned must not turn the next one green.
    assert!(desk.wavesmith(&campaign.replace("320", "32")).column("findings", "id").contains(id));
}
