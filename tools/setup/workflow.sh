# shellcheck shell=bash
# Checks what only Windows can run: the workflow and the PowerShell scripts. Sourced by tools/dev, which sets $cache.
: "${cache:?}"

fetch_workflow_tools() { fetch_conda "$1" actionlint=1.7 powershell=7; }

# Installs actionlint and PowerShell where tests/build looks for them. Only in CI is it an error to go without.
need_workflow_tools() {
    if { command -v actionlint && command -v pwsh; } >/dev/null; then
        return
    elif can_fetch "$cache/workflow"; then
        once "$cache/workflow" fetch_workflow_tools
    else
        [[ ${CI:-OFF} == OFF ]] || die "install actionlint and PowerShell, or micromamba, which fetches them"
        say "without actionlint and PowerShell, or micromamba to fetch them, the Windows scripts are not checked"
    fi
}

lint_workflow() (
    need_workflow_tools
    PATH+=:$cache/workflow/bin
    if command -v actionlint >/dev/null; then
        actionlint .github/workflows/*.yml || die "actionlint found mistakes in the workflow"
    fi
    if command -v pwsh >/dev/null; then
        export POWERSHELL_TELEMETRY_OPTOUT=1 POWERSHELL_UPDATECHECK=Off DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
        # shellcheck disable=SC2016 # these variables are PowerShell's
        pwsh -NoProfile -NonInteractive -Command '
            $all = foreach ($file in Get-ChildItem tools -Recurse -Filter *.ps1) {
                $mistakes = $null
                $null = [Management.Automation.Language.Parser]::ParseFile($file.FullName, [ref]$null, [ref]$mistakes)
                $mistakes | ForEach-Object { "$($file.Name):$($_.Extent.StartLineNumber): $($_.Message)" }
            }
            $all
            exit [int][bool]$all' || die "a PowerShell script does not parse"
    fi
)
