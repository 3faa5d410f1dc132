//! Sees to it that a design builds, and is right, with only the user's own flags.

use std::time::Duration;

use bstr::{BString, ByteSlice};
use hotloop_ir::LoopId;
use hotloop_source::{FileId, Pragma, enables_openmp, is_own_header};
use hotloop_transform::support::with_conditional_directives;

use super::design::Design;
use super::{Session, warnings};
use crate::Error;
use crate::judge::failure_clause;

/// The design of a longer program is only built, as it would run no faster than the original.
const LONGEST_RUN: Duration = Duration::from_secs(20);

/// The program's own OpenMP directives in sources that are compiled without OpenMP.
pub fn dormant_directives<'s>(session: &'s Session) -> impl Iterator<Item = &'s Pragma> {
    let model = session.source.model();
    model.pragmas().iter().filter(move |pragma| pragma.is_openmp() && lacks_openmp(session, pragma.span.file))
}

/// Whether a source that has this file is compiled without OpenMP.
fn lacks_openmp(session: &Session, file: FileId) -> bool {
    let model = session.source.model();
    let has_openmp = |unit| model.own_flags(unit).iter().chain(&session.options.flags).any(|it| enables_openmp(it));
    model.units().iter().any(|unit| unit.files.contains(&file) && !has_openmp(unit))
}

/// A design's -fopenmp would turn on the code of an earlier one, which the analysis has not seen.
pub fn check_dormant_design(session: &Session) -> Result<(), Error> {
    let original = session.source.history.version(0)?;
    let mut files = session.source.model().files().iter();
    let mark = session.program.prefix.openmp_macro();
    let had_design = |path| original.files.get(path).is_some_and(|text| text.contains_str(mark));
    match files.find(|(id, file)| had_design(&file.path) && lacks_openmp(session, *id)) {
        Some((_, file)) => Err(Error::Refused(format!(
            "{} has code of an earlier design, which is off without OpenMP\nAdd the flags that hotloop apply named, or \
             take the design out with hotloop apply --undo.",
            file.path.display()
        ))),
        None => Ok(()),
    }
}

/// A design's -fopenmp would turn on the program's own threads, and leave it with its code for just one.
pub fn check_dormant_threads(session: &Session) -> Result<(), Error> {
    let model = session.source.model();
    let starts_threads = |pragma: &&Pragma| pragma.words().any(|word| word == "parallel");
    let mentions = |word: &str| {
        model.files().iter().any(|(_, file)| !is_own_header(file.bytes()) && file.bytes().contains_str(word))
    };
    match dormant_directives(session).find(starts_threads).filter(|_| mentions("_OPENMP") && mentions("omp_")) {
        Some(pragma) => Err(Error::Refused(format!(
            "{} is an OpenMP directive, and the program has other code for builds without OpenMP, as this one is\nA \
             design would mix the two. Add -fopenmp to your flags.",
            model.files().describe(pragma.span)
        ))),
        None => Ok(()),
    }
}

/// A rewritten loop's text, for a design that adds `flags`.
pub fn portable(session: &Session, flags: &[String], site: LoopId, text: &BString) -> BString {
    // -Wall warns of a directive where OpenMP is off, and g++ 12 lets no pragma silence that.
    let is_strict = warnings::are_errors(&session.lab.tree);
    // Directives and `hotloop_threads.h` must agree on whether there are threads, whichever flags the user takes over.
    let prefix = &session.program.prefix;
    let hides_macro = flags.iter().any(|flag| flag.strip_prefix("-D") == Some(prefix.openmp_macro()));
    let adds_openmp = flags.iter().any(|flag| flag == "-fopenmp");
    let (files, span) = (&session.program.files, session.program[site].span);
    let text = warnings::quiet_loop(&session.lab.tree, files, span, text.clone());
    if adds_openmp && (is_strict || hides_macro) {
        with_conditional_directives(&text, &files[span.file], prefix)
    } else {
        text
    }
}

/// What goes wrong if the user's build takes a winning design and not its flags, as a clause.
pub fn fault(session: &Session, design: &Design) -> Result<Option<String>, Error> {
    let is_wanted = session.options.project.is_some() && design.is_faster() && !design.flags.is_empty();
    let Some(expectation) = session.expectation.as_ref().filter(|_| is_wanted) else { return Ok(None) };
    session.status("trying the design without its flags");
    let tried = session.lab.build(&design.tree, 0, &[]).and_then(|executable| {
        (session.original_time() < LONGEST_RUN).then(|| session.lab.run(&executable, session.time_limit())).transpose()
    });
    Ok(match tried {
        Ok(outcome) => outcome.and_then(|outcome| expectation.check(&outcome).err()).map(|difference| difference.0),
        Err(error) => Some(failure_clause(error)?),
    })
}
