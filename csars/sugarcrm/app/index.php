<?php
// A contact list that stands in for SugarCRM: it needs the same things, which are Apache, PHP and a remote database.
$title = file_get_contents('/etc/sugarcrm/title');
$database = new mysqli(...json_decode(file_get_contents('/etc/sugarcrm/database.json'), true));
$database->set_charset('utf8mb4');

function field(string $name): string
{
    $value = $_POST[$name] ?? '';
    return is_string($value) && preg_match('/^.{1,200}$/u', trim($value)) ? trim($value) : '';
}

$problem = '';
if ($_SERVER['REQUEST_METHOD'] === 'POST') {
    $contact = [field('name'), field('email')];
    if (!in_array('', $contact, true)) {
        $database->execute_query('INSERT INTO contacts (name, email) VALUES (?, ?)', $contact);
        header('Location: /', true, 303);
        exit;
    }
    http_response_code(400);
    $problem = 'Give a name and an email address, each of at most 200 characters.';
}
?>
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title><?= htmlspecialchars($title) ?></title>
<style>
  body { font: 16px/1.5 system-ui, sans-serif; max-width: 44rem; margin: 3rem auto; padding: 0 1rem; }
  table { width: 100%; margin: 1.5rem 0; border-collapse: collapse; text-align: left; }
  th, td { padding: 0.4rem 0; border-bottom: 1px solid #ddd; }
  [role=alert] { color: #b00020; }
</style>
<h1><?= htmlspecialchars($title) ?></h1>
<p>This is not SugarCRM. It is a small contact list that stands in for it.</p>
<table>
  <tr><th>Name</th><th>Email</th></tr>
<?php foreach ($database->query('SELECT name, email FROM contacts ORDER BY name') as $contact): ?>
  <tr><td><?= htmlspecialchars($contact['name']) ?></td><td><?= htmlspecialchars($contact['email']) ?></td></tr>
<?php endforeach ?>
</table>
<form method="post">
  <label>Name <input name="name" maxlength="200" required></label>
  <label>Email <input name="email" type="email" maxlength="200" required></label>
  <button>Add</button>
  <p role="alert"><?= $problem ?></p>
</form>
</html>
